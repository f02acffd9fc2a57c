#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/info.h"
#include "cli/interrupt.h"
#include "cli/outputs.h"
#include "cli/training_bars.h"
#include "core/path_name.h"
#include "core/text.h"
#include "data/labels/ranges.h"
#include "detect/warnings.h"
#include "store/checkpoint_file.h"
#include "store/model_file.h"

namespace mscred::cli {
namespace {

namespace fs = std::filesystem;

Model fit_or_save_checkpoint(const Series& series, TrainingRun& run,
                             const std::shared_ptr<const Backend>& backend,
                             const TrainCommand& command, const Console& console) {
  try {
    TrainingBars bars(console);
    const auto show = [&](Member network, const TrainingProgress& now) {
      bars.show(name_of(network), now);
    };
    return fit(series, run, backend, show, catch_interrupts());
  } catch (const Interrupted&) {
    save_checkpoint(run, command.checkpoint_path());
    throw Interrupted(
        fmt::format("interrupted. The progress is saved in {}; repeat the {} to go on.",
                    printable(path_name(command.checkpoint_path())),
                    command.job_checkpoint.empty() ? "command with --resume" : "job"));
  }
}

/// Nobody is there to choose, and an earlier job's checkpoint must not block all later ones.
void resume_if_it_fits(TrainingRun& run, const fs::path& checkpoint, const Console& console) {
  const std::string name = printable(checkpoint.string());
  try {
    TrainingRun resumed = run;
    resume_from_checkpoint(resumed, checkpoint);
    run = std::move(resumed);
    console.note(fmt::format("going on from {}.", name));
  } catch (const InputError&) {
    console.note(
        fmt::format("starting afresh, as {} is of other data or settings, or damaged.", name));
  }
}

}  // namespace

Exit run(const TrainCommand& command, const Console& console) {
  command.settings.validate();
  const fs::path checkpoint = command.checkpoint_path();
  std::vector<fs::path> inputs = command.input.files;
  inputs.insert(inputs.end(), command.exclusions.begin(), command.exclusions.end());
  check_outputs({command.model}, inputs);
  ReadOptions options = command.input.options;
  options.threads = command.device.threads;
  Series series = read_series(command.input.files, options);
  for (const fs::path& ranges : command.exclusions)
    exclude_ranges(read_text_file(ranges, options.encoding), series, options);
  for (const std::string& note : series.notes) console.note(note);

  const auto backend = command.device.open(console.notes());
  TrainingRun training = TrainingRun::start(series, command.settings);
  std::error_code ignored;
  if (command.resume) {
    resume_from_checkpoint(training, checkpoint);
  } else if (fs::exists(command.job_checkpoint, ignored)) {
    resume_if_it_fits(training, checkpoint, console);
  } else if (fs::exists(checkpoint, ignored)) {
    console.note(fmt::format("starting afresh; --resume would go on from {}.",
                             printable(path_name(checkpoint))));
  }
  const Model model = fit_or_save_checkpoint(series, training, backend, command, console);
  save_model(model, command.model);
  if (command.resume || !command.job_checkpoint.empty()) fs::remove(checkpoint, ignored);

  Json summary = model_summary(model, command.model);
  summary["warnings"] = series.notes;
  for (const std::string& warning : training_warnings(model, series)) {
    console.note(warning);
    summary["warnings"].push_back(warning);
  }
  console.result(summary, fmt::format("Wrote {}: {} learnt from {}.\nThe threshold is {}.\n",
                                      printable(path_name(command.model)),
                                      counted(model.signals.size(), "signal"),
                                      counted(model.record.rows, "row"), threshold_text(model)));
  return Exit::done;
}

}  // namespace mscred::cli
