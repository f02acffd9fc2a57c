#pragma once

// Runs a command whose files may be s3:// URLs.

#include "cli/commands.h"
#include "cli/s3_stage.h"

namespace mscred::cli {

// Each replaces the URLs with the paths of local copies. Outputs come first: a refusal should not
// wait for a long download.
void stage_files(InspectCommand& command, S3Stage& stage);
void stage_files(DetectCommand& command, S3Stage& stage);
void stage_files(EvaluateCommand& command, S3Stage& stage);
void stage_files(ClassifyTrainCommand& command, S3Stage& stage);
void stage_files(ClassifyPredictCommand& command, S3Stage& stage);
void stage_files(ClassifyEvaluateCommand& command, S3Stage& stage);
void stage_files(CaptureCommand& command, S3Stage& stage);
void stage_files(InfoCommand& command, S3Stage& stage);
void stage_files(ExportCommand& command, S3Stage& stage);
void stage_files(WatchCommand& command, S3Stage& stage);
void stage_files(TokenCommand& command, S3Stage& stage);
void stage_files(SynthCommand& command, S3Stage& stage);
/// The other commands take local files only.
void stage_files(const auto& /*command*/, S3Stage& /*stage*/) {}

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

template <class Command>
// NOLINTNEXTLINE(performance-unnecessary-value-param): most commands' paths are changed
Exit run_staged(Command command, const Console& console) {
  S3Stage stage;
  stage_files(command, stage);
  return run_and_publish(command, console, stage);
}

Exit run_staged(TrainCommand command, const Console& console);
Exit run_staged(ServeCommand command, const Console& console);

}  // namespace mscred::cli
