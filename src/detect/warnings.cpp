#include "detect/warnings.h"

#include <fmt/format.h>

#include "core/text.h"

namespace mscred {
namespace {

constexpr size_t kFewHeldOutRows = 200;
// A normal row scores about 1 for each signal.
constexpr double kSuspectThresholdPerSignal = 30;
constexpr double kSpikeRanges = 3;

void warn_of_spikes(const Model& model, const Series& series, std::vector<std::string>& warnings) {
  std::vector<std::string> spiky;
  std::string example;
  double worst = kSpikeRanges;
  for (size_t signal = 0; signal < series.signals(); ++signal) {
    const double low = model.normal_low[signal];
    const double high = model.normal_high[signal];
    for (size_t row = 0; high > low && row < series.rows(); ++row) {
      const double value = series.at(row, signal);
      const double beyond = std::max(low - value, value - high) / (high - low);
      if (std::isnan(value) || beyond <= kSpikeRanges) continue;
      if (spiky.empty() || spiky.back() != series.names[signal])
        spiky.push_back(series.names[signal]);
      if (beyond <= worst) continue;
      worst = beyond;
      example = fmt::format("{} is {} at {}", quote(spiky.back()), value, series.times.format(row));
    }
  }
  if (spiky.empty()) return;
  warnings.push_back(fmt::format(
      "a few values lie far outside the usual range of {}; {}. They set the scale, and so hide "
      "smaller faults. If they are not normal, empty those cells and train again.",
      name_list(spiky), example));
}

}  // namespace

std::vector<std::string> model_warnings(const Model& model) {
  const size_t signals = model.signals.size();
  if (model.calibration.count_above == 0 ||
      model.threshold() < static_cast<double>(signals * signals))
    return {};
  return {fmt::format(
      "this model can never alarm: its threshold is {}, and a score counts at most {}. Train for "
      "more --epochs, or drop --preset paper.",
      model.threshold(), counted(signals * signals, "cell"))};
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
  warn_of_spikes(model, series, warnings);
  if (const size_t dropped = series.rows() - model.record.rows; dropped > 0) {
    warnings.push_back(
        fmt::format("left out {} that had no values, or came before every signal had had one.",
                    counted(dropped, "row")));
  }
  if (model.record.held_out_rows < kFewHeldOutRows) {
    warnings.push_back(
        fmt::format("the threshold rests on only {}. A longer history gives fewer false alarms.",
                    counted(model.record.held_out_rows, "held-out row")));
  }
  const double per_signal = model.threshold() / static_cast<double>(model.signals.size());
  if (model.calibration.count_above == 0 && per_signal > kSuspectThresholdPerSignal) {
    warnings.push_back(
        fmt::format("the threshold is about {:.0f} times a usual score, so only large faults will "
                    "alarm. The last {} "
                    "set it, and seem to hold an incident or a new regime.",
                    per_signal, counted(model.record.held_out_rows, "row")));
  }
  return warnings;
}

}  // namespace mscred
