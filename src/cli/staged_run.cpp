#include "cli/staged_run.h"

#include <fmt/format.h>

#include "core/path_name.h"
#include "core/refuse.h"
#include "core/text.h"

namespace mscred::cli {
namespace {

/// A URL would else become a folder called "s3:".
void require_local(const char* flag, const std::filesystem::path& path) {
  if (is_s3_url(path.native())) refuse("{} takes a local path only.", flag);
}

void stage_input(Input& input, S3Stage& stage) {
  for (std::filesystem::path& file : input.files) stage.fetch_data(file);
}

/// The checkpoint lies beside the model, in S3 as on a disk.
Exit train_into_s3(const TrainCommand& command, const Console& console, S3Stage& stage) {
  const std::filesystem::path checkpoint = command.checkpoint_path();
  const std::string url = path_name(checkpoint);
  if (std::filesystem::path saved = url; command.resume) stage.fetch_file(saved);
  try {
    const Exit exit = run_and_publish(command, console, stage);
    if (command.resume && !S3Stage::discard(checkpoint))
      console.note(fmt::format("{} is no longer needed, but was not deleted.", printable(url)));
    return exit;
  } catch (const Interrupted&) {
    S3Stage::rescue(checkpoint);
    throw;
  }
}

}  // namespace

void stage_files(InspectCommand& command, S3Stage& stage) {
  stage_input(command.input, stage);
}

void stage_files(DetectCommand& command, S3Stage& stage) {
  for (auto* output : {&command.scores, &command.events, &command.expected, &command.report})
    stage.expect(*output);
  stage.fetch_file(command.model);
  stage_input(command.input, stage);
}

void stage_files(EvaluateCommand& command, S3Stage& stage) {
  stage_files(command.detect, stage);
  stage.fetch_file(command.causes);
  std::filesystem::path labels = command.labels;
  stage.fetch_file(labels);
  command.labels = labels;
}

void stage_files(ClassifyTrainCommand& command, S3Stage& stage) {
  command.settings.validate();
  stage.expect(command.model);
  stage_input(command.input, stage);
}

void stage_files(ClassifyPredictCommand& command, S3Stage& stage) {
  for (auto* output : {&command.predictions, &command.report}) stage.expect(*output);
  stage.fetch_file(command.model);
  stage_input(command.input, stage);
}

void stage_files(ClassifyEvaluateCommand& command, S3Stage& stage) {
  stage_files(command.predict, stage);
}

void stage_files(CaptureCommand& command, S3Stage& stage) {
  stage.expect(command.out);
  for (std::filesystem::path& file : command.files) stage.fetch_file(file);
}

void stage_files(InfoCommand& command, S3Stage& stage) {
  stage.fetch_file(command.model);
}

void stage_files(ExportCommand& command, S3Stage& stage) {
  stage.expect(command.onnx);
  stage.fetch_file(command.model);
}

void stage_files(WatchCommand& command, S3Stage& stage) {
  require_local("--state", command.state);
  stage.fetch_file(command.model);
}

void stage_files(TokenCommand& command, S3Stage& /*stage*/) {
  require_local("--data", command.data);
}

void stage_files(SynthCommand& command, S3Stage& /*stage*/) {
  require_local("--out", command.folder);
}

Exit run_staged(TrainCommand command, const Console& console) {
  command.settings.validate();
  S3Stage stage;
  stage.expect(command.model);
  for (std::filesystem::path& ranges : command.exclusions) stage.fetch_file(ranges);
  stage_input(command.input, stage);
  return stage.has_outputs() ? train_into_s3(command, console, stage) : run(command, console);
}

Exit run_staged(ServeCommand command, const Console& console) {
  require_local("--data", command.options.data);
  std::filesystem::path& models = command.options.models;
  if (is_s3_url(models.native()))
    console.note("models in S3 are read once. Restart to load newer ones.");
  S3Stage stage;
  stage.fetch_data(models,
                   [](const std::filesystem::path& file) { return file.extension() == ".mscred"; });
  return run(command, console);
}

}  // namespace mscred::cli
