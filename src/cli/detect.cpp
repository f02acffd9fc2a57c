#include "cli/commands.h"
#include "cli/detection_run.h"
#include "cli/detection_summary.h"

namespace mscred::cli {

Exit run(const DetectCommand& command, const Console& console) {
  const Model model = load_model_for(command);
  Series series = read_series(command.input.files, reading_for(model, command.input));
  announce_notes(model, series, console);
  DetectionRun scored(command, model, series, console);
  return scored.finish(detection_json(model, series, scored.detection()),
                       detection_text(model, series, scored.detection()));
}

}  // namespace mscred::cli
