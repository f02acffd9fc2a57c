#pragma once

// Runs a command whose files may be s3:// URLs.

#include "cli/commands.h"

namespace mscred::cli {

Exit run_staged(InspectCommand command, const Console& console);
Exit run_staged(TrainCommand command, const Console& console);
Exit run_staged(DetectCommand command, const Console& console);
Exit run_staged(EvaluateCommand command, const Console& console);
Exit run_staged(ClassifyTrainCommand command, const Console& console);
Exit run_staged(ClassifyPredictCommand command, const Console& console);
Exit run_staged(ClassifyEvaluateCommand command, const Console& console);
Exit run_staged(InfoCommand command, const Console& console);
Exit run_staged(ExportCommand command, const Console& console);
Exit run_staged(WatchCommand command, const Console& console);
Exit run_staged(ServeCommand command, const Console& console);
Exit run_staged(const TokenCommand& command, const Console& console);
Exit run_staged(const SynthCommand& command, const Console& console);

/// The other commands take local files only.
template <class Command>
Exit run_staged(const Command& command, const Console& console) {
  return run(command, console);
}

}  // namespace mscred::cli
