#include "cli/staged_run.h"

#include <fmt/format.h>

#include "cli/s3_stage.h"
#include "core/path_name.h"
#include "core/text.h"

namespace mscred::cli {
namespace {

/// A URL would else become a folder called "s3:".
void require_local(const char* flag, const std::filesystem::path& path) {
  if (is_s3_url(path.native())) throw InputError(fmt::format("{} takes a local path only.", flag));
}

void stage_input(Input& input, S3Stage& stage) {
  for (std::filesystem::path& file : input.files) stage.fetch_data(file);
}

/// Outputs come first: a refusal should not wait for a long download.
void stage_scoring(DetectCommand& command, S3Stage& stage) {
  for (auto* output : {&command.scores, &command.events, &command.report}) stage.expect(*output);
  stage.fetch_file(command.model);
  stage_input(command.input, stage);
}

void stage_judging(ClassifyPredictCommand& command, S3Stage& stage) {
  for (auto* output : {&command.predictions, &command.report}) stage.expect(*output);
  stage.fetch_file(command.model);
  stage_input(command.input, stage);
}

template <class Command>
Exit run_and_publish(const Command& command, Console console, S3Stage& stage) {
  if (!stage.has_outputs()) return run(command, console);
  // A result that says "Wrote" must wait until that is true.
  std::string result;
  console.held_result = &result;
  const Exit exit = run(command, console);
  stage.publish();
  Console::print_now(result);
  return exit;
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

Exit run_staged(InspectCommand command, const Console& console) {
  S3Stage stage;
  stage_input(command.input, stage);
  return run(command, console);
}

Exit run_staged(TrainCommand command, const Console& console) {
  command.settings.validate();
  S3Stage stage;
  stage.expect(command.model);
  for (std::filesystem::path& ranges : command.exclusions) stage.fetch_file(ranges);
  stage_input(command.input, stage);
  return stage.has_outputs() ? train_into_s3(command, console, stage) : run(command, console);
}

Exit run_staged(DetectCommand command, const Console& console) {
  S3Stage stage;
  stage_scoring(command, stage);
  return run_and_publish(command, console, stage);
}

Exit run_staged(EvaluateCommand command, const Console& console) {
  S3Stage stage;
  stage_scoring(command.detect, stage);
  stage.fetch_file(command.causes);
  std::filesystem::path labels = command.labels;
  stage.fetch_file(labels);
  command.labels = labels;
  return run_and_publish(command, console, stage);
}

Exit run_staged(ClassifyTrainCommand command, const Console& console) {
  command.settings.validate();
  S3Stage stage;
  stage.expect(command.model);
  stage_input(command.input, stage);
  return run_and_publish(command, console, stage);
}

Exit run_staged(ClassifyPredictCommand command, const Console& console) {
  S3Stage stage;
  stage_judging(command, stage);
  return run_and_publish(command, console, stage);
}

Exit run_staged(ClassifyEvaluateCommand command, const Console& console) {
  S3Stage stage;
  stage_judging(command.predict, stage);
  return run_and_publish(command, console, stage);
}

Exit run_staged(InfoCommand command, const Console& console) {
  S3Stage stage;
  stage.fetch_file(command.model);
  return run(command, console);
}

Exit run_staged(ExportCommand command, const Console& console) {
  S3Stage stage;
  stage.expect(command.onnx);
  stage.fetch_file(command.model);
  return run_and_publish(command, console, stage);
}

Exit run_staged(WatchCommand command, const Console& console) {
  require_local("--state", command.state);
  S3Stage stage;
  stage.fetch_file(command.model);
  return run(command, console);
}

Exit run_staged(ServeCommand command, const Console& console) {
  require_local("--data", command.options.data);
  std::filesystem::path& models = command.options.listening.models;
  if (is_s3_url(models.native()))
    console.note("models in S3 are read once. Restart to load newer ones.");
  S3Stage stage;
  stage.fetch_data(models,
                   [](const std::filesystem::path& file) { return file.extension() == ".mscred"; });
  return run(command, console);
}

Exit run_staged(const TokenCommand& command, const Console& console) {
  require_local("--data", command.data);
  return run(command, console);
}

Exit run_staged(const SynthCommand& command, const Console& console) {
  require_local("--out", command.folder);
  return run(command, console);
}

}  // namespace mscred::cli
