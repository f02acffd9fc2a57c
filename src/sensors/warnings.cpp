#include "sensors/warnings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/duration.h"
#include "core/text.h"
#include "sensors/alarm_rate.h"

namespace mscred {
namespace {

constexpr size_t kFewHeldOutRows = 500;
// A history vouches for a rate if it is long enough to hold this many false alarms.
constexpr double kVouchingAlarms = 3;
// Of all peaks. With more of them above the threshold, events merge.
constexpr double kSeparableShare = 0.25;
constexpr double kIncidentThresholds = 2;
constexpr size_t kMostGlitchNotes = 8;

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
        fmt::format("the history is too short to support `false_alarms` {}: that takes {}, "
                    "and {} were held out. The threshold is extrapolated, so false alarms may come "
                    "more or less often.",
                    printable(rate), history_text(model, kVouchingAlarms * between),
                    history_text(model, rows)));
  }
  if (rows / between > kSeparableShare * static_cast<double>(model.tail.peaks.size())) {
    warnings.push_back(fmt::format(
        "`false_alarms` {} is so frequent that alarms will run together: expect fewer and longer "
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
  const std::vector<Plausible> plausible = plausible_values(series, model.conventions);
  size_t named = 0;
  std::vector<std::string> others;
  for (size_t signal = 0; signal < series.signals(); ++signal) {
    std::vector<size_t> rows;
    for (size_t row = 0; row < series.rows(); ++row) {
      if (series.state(row) == RowState::running &&
          plausible[signal].excludes(series.at(row, signal)))
        rows.push_back(row);
    }
    if (rows.empty()) continue;
    if (++named > kMostGlitchNotes) {
      others.push_back(quote(series.names[signal]));
      continue;
    }
    const size_t farthest = std::ranges::max(rows, {}, [&](size_t row) {
      return std::abs(series.at(row, signal) - model.normal_low[signal]);
    });
    warnings.push_back(fmt::format(
        "left out {} far outside the usual range of {}, as {}, such as {} at {}.",
        counted(rows.size(), "value"), quote(series.names[signal]),
        plausible[signal].habits.empty() ? "not normal" : "spikes that alarm only if they last",
        series.at(farthest, signal), series.times.format(farthest)));
  }
  if (!others.empty())
    warnings.push_back(fmt::format("left out such values of {} too.", fmt::join(others, ", ")));
}

void warn_of_left_out_rows(const Model& model, const Series& series,
                           std::vector<std::string>& warnings) {
  const auto rows_that_are = [&](RowState state) {
    return static_cast<size_t>(std::ranges::count(series.states, state));
  };
  const size_t off = rows_that_are(RowState::off) + rows_that_are(RowState::starting);
  const size_t excluded = rows_that_are(RowState::excluded);
  size_t others = 0;
  for (size_t row = 0; row < series.rows(); ++row) {
    others += series.state(row) == RowState::running && !is_blank(series.slice(row, 1)) ? 1 : 0;
  }
  others -= model.record.rows;
  for (const auto& [count, why] :
       {std::pair{off, "in which the machine was off or starting"},
        {excluded, "that `exclude` names"},
        {others, "in which signals had no recent reading, or in stretches too short to score"}}) {
    if (count > 0) warnings.push_back(fmt::format("left out {} {}.", counted(count, "row"), why));
  }
}

}  // namespace

ScoringWarnings::ScoringWarnings(const Model& model)
    : model_(model),
      availability_(model.alignment, model.signals.size()),
      gone_rows_(model.signals.size()) {}

void ScoringWarnings::add(const Series& part) {
  for (; part.earlier && earlier_rows_ < part.earlier->rows(); ++earlier_rows_)
    availability_.add(part.earlier->slice(earlier_rows_, 1), part.earlier->state(earlier_rows_));
  const size_t rows = part.rows();
  for (size_t row = 0; row < rows; ++row, ++rows_) {
    availability_.add(part.slice(row, 1), part.state(row));
    // Before the first score, a slow signal may well not have come yet.
    if (availability_.gone() == 0 || part.state(row) != RowState::running ||
        earlier_rows_ + rows_ < model_.warm_up_rows())
      continue;
    for (size_t i = 0; i < gone_rows_.size(); ++i)
      gone_rows_[i] += availability_.is_gone(i) ? 1 : 0;
  }
}

std::vector<std::string> ScoringWarnings::texts() const {
  std::vector<std::string> names;
  for (size_t i = 0; i < gone_rows_.size(); ++i) {
    if (gone_rows_[i] > 0) names.push_back(model_.signals[i]);
  }
  std::vector<std::string> warnings = model_warnings(model_);
  if (names.empty()) return warnings;
  warnings.push_back(
      fmt::format("{} had no recent reading in up to {} of {}, and could not be judged there: {}.",
                  counted(names.size(), "signal"), fmt::group_digits(std::ranges::max(gone_rows_)),
                  counted(rows_, "row"), name_list(names)));
  return warnings;
}

std::vector<std::string> scoring_warnings(const Model& model, const Series& series) {
  ScoringWarnings warnings(model);
  warnings.add(series);
  return warnings.texts();
}

std::vector<std::string> model_warnings(const Model& model) {
  std::vector<std::string> warnings;
  for (const auto& member : model.members) {
    if (std::string own = member->warning(model); !own.empty()) warnings.push_back(std::move(own));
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
  warn_of_left_out_rows(model, series, warnings);
  if (!model.settings.false_alarms.empty()) return warnings;
  if (model.tail.rows < kFewHeldOutRows) {
    warnings.push_back(
        fmt::format("the threshold rests on only {}. A longer history gives fewer false alarms.",
                    counted(model.tail.rows, "held-out row")));
  }
  if (const size_t high = model.tail.peaks_above(kIncidentThresholds * model.threshold())) {
    warnings.push_back(
        fmt::format("the training rows seem to hold {}, far above the threshold when held out. Run "
                    "detect on them to see, and name real ones in `exclude`.",
                    counted(high, "incident")));
  }
  return warnings;
}

}  // namespace mscred
