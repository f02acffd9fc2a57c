#include "detect/warnings.h"

#include <fmt/format.h>

#include "core/duration.h"
#include "core/text.h"
#include "detect/alarm_rate.h"

namespace mscred {
namespace {

constexpr size_t kFewHeldOutRows = 500;
// A history vouches for a rate if it is long enough to hold this many false alarms.
constexpr double kVouchingAlarms = 3;
// Of all peaks. With more of them above the threshold, events merge.
constexpr double kSeparableShare = 0.25;
constexpr double kIncidentThresholds = 2;

std::string history_text(const Model& model, double rows) {
  const double step = model.record.step_seconds;
  if (step > 0) return duration_text(rows * step);
  return counted(static_cast<size_t>(std::min(rows, 1e18)), "row");
}

void warn_of_rate(const Model& model, std::vector<std::string>& warnings) {
  const std::string& rate = model.settings.false_alarms;
  const double between = AlarmRate(rate).rows_between_alarms(model.record.step_seconds);
  const auto rows = static_cast<double>(model.tail.rows);
  if (rows < kVouchingAlarms * between) {
    warnings.push_back(
        fmt::format("the history is too short to support --false-alarms {}: that takes {}, "
                    "and {} were held out. The threshold is extrapolated, so false alarms may come "
                    "more or less often.",
                    printable(rate), history_text(model, kVouchingAlarms * between),
                    history_text(model, rows)));
  }
  if (rows / between > kSeparableShare * static_cast<double>(model.tail.peaks.size())) {
    warnings.push_back(fmt::format(
        "--false-alarms {} is so frequent that alarms will run together: expect fewer and longer "
        "events than that, which may swallow real ones.",
        printable(rate)));
  }
  const size_t above = model.tail.peaks_above(model.threshold());
  if (static_cast<double>(above) > 2 * rows / between + 2) {
    warnings.push_back(fmt::format(
        "{} in the training rows are above the threshold for {}, and were taken for incidents. If "
        "such peaks are normal, false alarms will be more frequent than that.",
        counted(above, "peak"), printable(rate)));
  }
}

void warn_of_glitches(const Model& model, const Series& series,
                      std::vector<std::string>& warnings) {
  const std::vector<Plausible> plausible = plausible_values(series, model.settings);
  std::vector<std::string> names;
  std::string example;
  size_t count = 0;
  for (size_t signal = 0; signal < series.signals(); ++signal) {
    const size_t before = count;
    for (size_t row = 0; row < series.rows(); ++row) {
      if (!plausible[signal].excludes(series.at(row, signal)) || count++ > 0) continue;
      example = fmt::format("{} is {} at {}", quote(series.names[signal]), series.at(row, signal),
                            series.times.format(row));
    }
    if (count > before) names.push_back(series.names[signal]);
  }
  if (count == 0) return;
  warnings.push_back(
      fmt::format("left out {} far outside the usual range of {}, as not normal; {}.",
                  counted(count, "value"), name_list(names), example));
}

}  // namespace

std::vector<std::string> model_warnings(const Model& model) {
  std::vector<std::string> warnings;
  const size_t cells = model.signals.size() * model.signals.size();
  if (model.counts() && model.threshold() >= static_cast<double>(cells)) {
    warnings.push_back(
        fmt::format("this model can never alarm: its threshold is {:.4g}, and a score counts at "
                    "most {}. Train for more --epochs, or drop --preset paper.",
                    model.threshold(), counted(cells, "cell")));
  }
  if (!model.settings.false_alarms.empty()) warn_of_rate(model, warnings);
  return warnings;
}

std::vector<std::string> training_warnings(const Model& model, const Series& series) {
  std::vector<std::string> warnings = model_warnings(model);
  std::vector<std::string> constant;
  for (size_t signal = 0; signal < model.signals.size(); ++signal) {
    if (model.scaler.scale[signal] == 0) constant.push_back(model.signals[signal]);
  }
  if (!constant.empty()) {
    warnings.push_back(fmt::format("{} never changed, so any change will count as abnormal: {}.",
                                   counted(constant.size(), "signal"), name_list(constant)));
  }
  warn_of_glitches(model, series, warnings);
  if (const size_t dropped = series.rows() - model.record.rows; dropped > 0) {
    warnings.push_back(
        fmt::format("left out {} that had no values, or came before every signal had had one.",
                    counted(dropped, "row")));
  }
  if (!model.settings.false_alarms.empty()) return warnings;
  if (model.tail.rows < kFewHeldOutRows) {
    warnings.push_back(
        fmt::format("the threshold rests on only {}. A longer history gives fewer false alarms.",
                    counted(model.tail.rows, "held-out row")));
  }
  if (const size_t high = model.tail.peaks_above(kIncidentThresholds * model.threshold())) {
    warnings.push_back(fmt::format(
        "the training rows seem to hold {}, far above the threshold. Run detect on them to see.",
        counted(high, "incident")));
  }
  return warnings;
}

}  // namespace mscred
