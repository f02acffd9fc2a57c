#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>
#include <utility>

#include "cli/flags.h"
#include "cli/info.h"
#include "cli/interrupt.h"
#include "cli/outputs.h"
#include "cli/training_bars.h"
#include "core/path_name.h"
#include "core/text.h"
#include "data/labels/ranges.h"
#include "sensors/warnings.h"
#include "store/checkpoint_file.h"
#include "store/model_file.h"

namespace mscred::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kCheckpointInterval{20};
constexpr size_t kShownSensitivities = 10;

/// The run as it was saved, if the checkpoint is of its data and settings.
std::optional<TrainingRun> resumed_from(const fs::path& checkpoint, TrainingRun run) {
  try {
    resume_from_checkpoint(run, checkpoint);
    return run;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// Saves a run after its first epoch and then at intervals, in case the process is killed. Unless
/// it is told to keep the file, it leaves none where there was none.
class Checkpoints {
 public:
  Checkpoints(const TrainCommand& command, const TrainingRun& run, const Console& console)
      : run_(run), console_(console), path_(command.checkpoint_path()) {
    std::error_code unknown;
    keep_ = fs::exists(path_, unknown);
    // One that was not resumed may hold hours of work, and the flag may just have been forgotten.
    periodic_ = (!keep_ || command.resume || !command.job_checkpoint.empty()) &&
                !fs::is_other(command.model, unknown);
  }
  ~Checkpoints() {
    std::error_code ignored;
    if (!keep_) fs::remove(path_, ignored);
  }
  Checkpoints(const Checkpoints&) = delete;
  Checkpoints& operator=(const Checkpoints&) = delete;

  void save_if_due(const TrainingProgress& now) {
    const bool first_epoch = now.epoch_finished && !tried_;
    if (!periodic_ || (!first_epoch && Clock::now() - last_ < kCheckpointInterval)) return;
    tried_ = true;
    try {
      save_checkpoint(run_, path_);
    } catch (const Error& error) {
      if (!std::exchange(warned_, true))
        console_.note(fmt::format("going on without a checkpoint: {}", error.what()));
    }
    last_ = Clock::now();
  }

  void save_and_keep() {
    keep_ = true;
    save_checkpoint(run_, path_);
  }

  /// Once the model is written, only another run's checkpoint is of use.
  void discard() { keep_ = keep_ && !periodic_ && !resumed_from(path_, run_); }

 private:
  using Clock = std::chrono::steady_clock;

  const TrainingRun& run_;
  const Console& console_;
  fs::path path_;
  bool keep_ = false;
  bool periodic_ = false;
  bool tried_ = false;
  bool warned_ = false;
  Clock::time_point last_ = Clock::now();
};

Model fit_and_save(const Series& series, TrainingRun& run,
                   const std::shared_ptr<const Backend>& backend, const TrainCommand& command,
                   const Console& console) {
  Checkpoints checkpoints(command, run, console);
  try {
    TrainingBars bars(console);
    const auto report = [&](std::string_view member, const TrainingProgress& now) {
      checkpoints.save_if_due(now);
      bars.show(member, now);
    };
    Model model = fit(series, run, backend, report, catch_interrupts());
    save_model(model, command.model);
    checkpoints.discard();
    return model;
  } catch (const Interrupted&) {
    checkpoints.save_and_keep();
    throw Interrupted(
        fmt::format("interrupted. The progress is saved in {}; repeat the {} to go on.",
                    printable(path_name(command.checkpoint_path())),
                    command.job_checkpoint.empty() ? "command with --resume" : "job"));
  }
}

/// Nobody is there to choose, and an earlier job's checkpoint must not block all later ones.
void resume_if_it_fits(TrainingRun& run, const fs::path& checkpoint, const Console& console) {
  const std::string name = printable(checkpoint.string());
  if (auto resumed = resumed_from(checkpoint, run)) {
    run = std::move(*resumed);
    console.note(fmt::format("going on from {}.", name));
  } else {
    console.note(
        fmt::format("starting afresh, as {} is of other data or settings, or damaged.", name));
  }
}

}  // namespace

namespace {

CLI::Option* add_member_option(CLI::App& app, const MemberOption& option, Settings& settings) {
  const auto set = [&settings, name = option.name](const std::vector<double>& values) {
    settings.set(name, values);
  };
  CLI::Option* flag = app.add_option_function<std::vector<double>>(
      flag_of(std::string(option.name)), set, std::string(option.help));
  flag->allow_extra_args(false)->default_str(fmt::to_string(fmt::join(option.values, ",")));
  if (option.values.size() > 1) flag->delimiter(',');
  if (option.values.size() == 1) flag->expected(1);
  if (option.whole) flag->transform(whole_number());
  const std::vector<std::string> types(option.values.size(), option.whole ? "N" : "FLOAT");
  return flag->type_name(fmt::to_string(fmt::join(types, ",")));
}

void add_settings(CLI::App& app, Settings& settings) {
  // Flags take effect in the order in which they are added, so the others override the first two.
  std::vector<CLI::Option*> flags{
      app.add_option_function<std::string>(
          "--preset", [&](const auto& name) { settings = Settings("auto", name); },
          "standard (the defaults shown here), or paper for the published recipe"),
      app.add_option_function<std::string>(
          "--detector", [&](const auto& names) { settings = Settings(names, settings.preset()); },
          "auto (the default), or one or more of " + settings.member_names()),
      add_false_alarms(app, settings.false_alarms),
      add_count(app, "--min-length", settings.min_length,
                "Rows above the threshold before an alarm begins"),
      app.add_option_function<std::string>(
          "--scaling", [&](const auto& name) { settings.scaling = scaling_named(name); },
          "min-max (the default), or centred for signals that swing around a mean"),
      app.add_option("--holdout", settings.holdout,
                     "The last rows' share, on which no network trains"),
      add_count(app, "--seed", settings.seed, "The same seed gives the same model")};
  const auto add_signals = [&](const char* name, std::vector<std::string>& names,
                               const char* help) {
    app.add_option(name, names, help)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("COL,COL")
        ->group("Model");
  };
  add_signals("--conditions", settings.conditions,
              "Signals that explain the others, and are never blamed");
  add_signals("--angles", settings.angles, "Signals that wrap, in degrees or radians");
  for (const MemberOption& option : settings.options)
    flags.push_back(add_member_option(app, option, settings));
  for (CLI::Option* flag : flags) flag->group("Model")->capture_default_str();
}

}  // namespace

void add_flags(CLI::App& app, TrainCommand& command) {
  add_free_input(app, command.input);
  const auto exclude = [&command](const std::vector<std::string>& files) {
    command.exclusions.assign(files.begin(), files.end());
  };
  app.add_option_function<std::vector<std::string>>(
         "--exclude", exclude, "A file of start,end ranges that were not normal")
      ->allow_extra_args(false)
      ->type_name("PATH")
      ->group("Reading");
  add_path(app, "-o,--out", command.model, "The model file to write")->required();
  app.add_flag("--resume", command.resume, "Go on from the checkpoint that Ctrl-C left");
  add_settings(app, command.settings);
  add_device(app, command.device);
}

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
    exclude_ranges(read_document(ranges, options.encoding), series, options);
  console.announce(series.notes);

  TrainingRun training = TrainingRun::start(series, command.settings);
  const NetworkWork work = Model(command.settings).work(series.signals(), series.rows());
  const auto backend = command.device.open(work.training, console.notes());
  std::error_code ignored;
  if (command.resume) {
    resume_from_checkpoint(training, checkpoint);
  } else if (fs::exists(command.job_checkpoint, ignored)) {
    resume_if_it_fits(training, checkpoint, console);
  } else if (fs::exists(checkpoint, ignored)) {
    console.note(fmt::format("starting afresh; --resume would go on from {}.",
                             printable(path_name(checkpoint))));
  }
  const Model model = fit_and_save(series, training, backend, command, console);

  Json summary = model_summary(model, command.model);
  summary["warnings"] = series.notes;
  std::vector<std::string> warnings = training_warnings(model, series);
  console.announce(warnings);
  for (const std::string& warning : warnings) summary["warnings"].push_back(warning);
  console.result(summary, fmt::format("Wrote {}: {} learnt from {}.\nThe threshold is {}.\n{}",
                                      printable(path_name(command.model)),
                                      counted(model.signals.size(), "signal"),
                                      counted(model.record.rows, "row"), threshold_text(model),
                                      sensitivity_text(model, kShownSensitivities)));
  return Exit::done;
}

}  // namespace mscred::cli
