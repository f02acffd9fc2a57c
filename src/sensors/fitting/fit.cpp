#include "sensors/fitting/fit.h"

#include <fmt/format.h>

#include <set>

#include "core/moments.h"
#include "core/sha256.h"
#include "core/text.h"
#include "core/version.h"
#include "data/refuse.h"
#include "sensors/alarm_rate.h"
#include "sensors/fitting/calibration.h"
#include "sensors/fitting/grouping.h"
#include "sensors/fitting/resolution.h"
#include "sensors/fitting/sensitivity.h"
#include "sensors/fitting/threshold.h"

namespace mscred {
namespace {

constexpr double kNormalTail = 0.005;

std::string hash_of(const Series& series) {
  std::string parts = sha256_of(series.values);
  for (const std::string& name : series.names) parts += sha256_of(name);
  const auto running = static_cast<size_t>(std::ranges::count(series.states, RowState::running));
  if (running < series.states.size()) parts += sha256_of(series.states);
  return sha256_of(parts);
}

void require_rows(const Series& series, size_t usable, const Model& model) {
  if (usable >= model.rows_needed()) return;
  if (usable < series.rows()) {
    throw InputError(fmt::format(
        "{} has {}, but too few of normal running with values: training needs at least {}{}. Use a "
        "longer history, or a longer `step` if the readings are sparse.",
        series.source, counted(series.rows(), "row"), counted(model.rows_needed(), "row"),
        model.warm_up_rows() > 0
            ? fmt::format(" without a break, and {} more for each break", model.warm_up_rows())
            : ""));
  }
  throw InputError(fmt::format(
      "{} has {}, and training needs at least {}. Use a longer history{}.", series.source,
      counted(usable, "row"), counted(model.rows_needed(), "row"),
      model.rows_needed() > Model().rows_needed() ? ", or shorter `windows` and `gap`" : ""));
}

std::vector<size_t> signals_named(const Series& series, const std::vector<std::string>& names,
                                  std::string_view option) {
  std::set<size_t> signals;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(series.names, name);
    if (found == series.names.end()) {
      refuse("{} names {}, which is no signal of {}. Its signals are {}.", option_name(option),
             quote(name), series.source, name_list(series.names));
    }
    signals.insert(static_cast<size_t>(found - series.names.begin()));
  }
  return {signals.begin(), signals.end()};
}

void assign_roles(const Series& readings, Model& model) {
  model.conditions = signals_named(readings, model.settings.conditions, "conditions");
  if (model.conditions.size() == readings.signals())
    refuse("`conditions` names every signal, which leaves none to watch.");
  const std::vector<size_t> angles = signals_named(readings, model.settings.angles, "angles");
  if (model.needs.judges_signals) {
    model.transforms = Transforms::fit(readings, angles);
  } else if (!model.conditions.empty() || !angles.empty()) {
    refuse("`conditions` and `angles` need the member context. Drop them, or drop `detector`.");
  }
}

/// `plausible` applies to `series`, the transformed readings.
void describe_signals(const Series& readings, const Series& series,
                      std::span<const Plausible> plausible, Model& model) {
  for (size_t signal = 0; signal < series.signals(); ++signal) {
    std::vector<double> values = readings.present_values(signal);
    const std::vector<double> transformed = series.present_values(signal);
    size_t kept = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      if (!plausible[signal].excludes(transformed[i])) values[kept++] = values[i];
    }
    values.resize(kept);
    model.normal_low.push_back(quantile(values, kNormalTail));
    model.normal_high.push_back(quantile(values, 1 - kNormalTail));
    model.distribution.add_signal(std::move(values));
  }
}

std::vector<FitResult> fit_members(Model& model, const Series& readings, const TrainingRows& rows,
                                   TrainingRun& run, const std::shared_ptr<const Backend>& backend,
                                   const ProgressSink& on_progress, StopRequest stop) {
  const size_t signals = model.signals.size();
  const std::vector<float> standard = model.scaler.standardised(rows.scaled);
  model.groups = model.conventions.takes_rows_as_they_are ? std::vector{group_of_all(signals)}
                                                          : group_signals(standard, signals);
  std::vector<FitResult> results;
  const auto report = [&](const TrainingProgress& now) {
    if (on_progress) on_progress(model.settings.members[results.size()]->label(), now);
  };
  std::vector<float> least_spreads(signals);
  for (size_t signal = 0; signal < signals; ++signal)
    least_spreads[signal] = least_spread(standard, signals, signal);
  Training training{
      model, readings,     rows,    standard, least_spreads, first_calibration_row(model),
      run,   model.record, backend, report,   stop};
  results.reserve(model.members.size());
  for (const auto& member : model.members) results.push_back(member->fit(training));
  return results;
}

}  // namespace

TrainingRun TrainingRun::start(const Series& series, const Settings& settings) {
  settings.validate();
  if (!settings.false_alarms.empty()) {
    // Better to refuse it now than after training.
    AlarmRate(settings.false_alarms).rows_between_alarms(series.times.step_seconds());
  }
  return {.settings = settings, .data_hash = hash_of(series)};
}

Model fit(const Series& readings, TrainingRun& run, const std::shared_ptr<const Backend>& backend,
          const ProgressSink& on_progress, StopRequest stop) {
  Model model(run.settings);
  const auto running = static_cast<size_t>(std::ranges::count(readings.states, RowState::running));
  require_rows(readings, readings.states.empty() ? readings.rows() : running, model);
  assign_roles(readings, model);
  const Series transformed = model.transforms.empty() ? Series() : model.transforms.apply(readings);
  const Series& series = model.transforms.empty() ? readings : transformed;
  const std::vector<Plausible> plausible = plausible_values(series, model.conventions);
  model.signals = series.names;
  model.units = series.units;
  model.units.resize(series.signals());
  model.alignment = series.alignment;
  model.alignment.holds.resize(series.signals());
  model.scaler = Scaler::fit(series, run.settings.scaling, model.conventions, plausible);
  const TrainingRows rows = TrainingRows::of(series, model, plausible);
  require_rows(series, rows.warm_rows(model) + model.statistics_warm_up_rows(), model);
  if (model.needs.judges_signals) {
    model.settling_rows = MovingAverages::kWarmUpRows;
    if (2 * rows.warm_rows(model) < rows.rows()) model.settling_rows = 0;
  }
  describe_signals(readings, series, plausible, model);
  model.record = {.program_version = std::string(program_version()),
                  .backend = backend->name(),
                  .data_hash = run.data_hash,
                  .rows = rows.rows(),
                  .step_seconds = series.times.step_seconds()};
  model.last_time = rows.times.ticks.back();
  const std::vector<FitResult> fits =
      fit_members(model, readings, rows, run, backend, on_progress, stop);
  model.relations = Relations::fit(rows.scaled, series.signals(), model.groups);
  const HeldOutScores scores = calibrate(model, rows, fits, backend, stop);
  set_threshold(model, scores);
  if (!model.evidence.empty())
    model.sensitivity = measure_sensitivity(model, rows, scores.last_rows, backend, stop);
  return model;
}

}  // namespace mscred
