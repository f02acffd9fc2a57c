#include "cli/detection_run.h"
#include "cli/detection_summary.h"
#include "cli/flags.h"
#include "store/detection_json.h"
#include "store/lookout_lines.h"

namespace mscred::cli {

void add_flags(CLI::App& app, DetectCommand& command) {
  add_scoring(app, command);
  app.add_option_function<std::string>(
         "--format", [&command](const std::string& /*name*/) { command.lookout = true; },
         "Print a line for each row, as Lookout for Equipment did")
      ->check(CLI::IsMember({"lookout"}));
}

Exit run(const DetectCommand& command, const Console& console) {
  if (command.lookout && console.json) throw InputError("Choose either --json or --format.");
  const Model model = load_model_for(command);
  if (std::optional<LongTable> file = open_long_input(model, command)) {
    Series& outline = file->outline();
    console.announce(outline.notes);
    DetectionRun scored(command, model, *file, console);
    return scored.finish(detection_json(model, outline, scored.detection()),
                         detection_text(model, outline, scored.detection()));
  }
  Series series = read_input(model, command);
  console.announce(series.notes);
  std::optional<LookoutLines> lookout;
  if (command.lookout) lookout.emplace(model, command.input.files);
  DetectionRun scored(command, model, series, console, [&](const RowScore& score) {
    if (lookout) Console::print(lookout->line(series.times, score));
  });
  const std::string text = detection_text(model, series, scored.detection());
  if (command.lookout && scored.detection().scored_rows == 0)
    console.note(text.substr(0, text.size() - 1));
  return scored.finish(detection_json(model, series, scored.detection()),
                       command.lookout ? "" : text);
}

}  // namespace mscred::cli
