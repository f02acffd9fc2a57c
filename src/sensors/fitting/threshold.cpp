#include "sensors/fitting/threshold.h"

#include <algorithm>
#include <cmath>

#include "sensors/alarm_rate.h"
#include "sensors/fitting/grouping.h"

namespace mscred {
namespace {

constexpr double kRelease = 0.8;
// By default, spiky data may raise an event in this long, or in this many rows if that is longer.
constexpr double kDefaultSecondsBetween = 8 * 3600;
constexpr double kDefaultRowsBetween = 700;
// Nor in fewer readings than this, as a few signals have few reasons to spike. Evidence then finds
// what a higher threshold misses.
constexpr double kDefaultReadingsBetween = 16'000;
// Peaks that come this often are routine, and the default keeps a margin above them.
constexpr double kRoutineRowsBetween = 125;
constexpr double kRoutineMargin = 1.25;
// Plain noise should raise nothing, so the default stays above what it would reach once in so many
// histories: twice as high if the history is this short, and less so as it grows.
constexpr double kHistoriesBetween = 20;
constexpr double kDoubtRows = 500;
// Where that is more than this far above the default rate's threshold, the data is spiky.
constexpr double kLightTail = 1.6;
// Of the false alarms, what evidence may raise.
constexpr double kEvidenceShare = 0.3;
// The evidence of tidy data peaks below this on held-out rows.
constexpr double kTidyEvidence = 0.87;
constexpr double kFewSignals = 2.5;
constexpr double kDoubtPerLogSignal = 2.9;
constexpr double kWidestUnit = 1000;

/// How many times its median a score of plain noise hardly ever reaches. The cube root of a mean of
/// squares is nearly normal, with a deviation that falls with the root of their number.
double noise_ceiling(const Model& model) {
  const auto moving = std::ranges::count_if(model.scaler.scale, [](double s) { return s != 0; });
  const double counted = std::clamp<double>(static_cast<double>(moving), 1, kMostUngroupedSignals);
  return std::pow(1.15 + 1.08 / std::sqrt(counted), 3);
}

double default_rows_between(const Model& model) {
  const double step = model.record.step_seconds;
  return std::max(kDefaultRowsBetween, step > 0 ? kDefaultSecondsBetween / step : 0);
}

/// Widens the tolerances if evidence would use more than its share of the false alarms. Among many
/// signals, some will be wilder than they ever were in training, so there it widens them far more.
void limit_evidence(Model& model, double rows_between) {
  if (model.evidence.empty()) return;
  const double needed = model.evidence_tail.threshold_for(rows_between / kEvidenceShare);
  const double many =
      std::log(std::max(1.0, static_cast<double>(model.signals.size()) / kFewSignals));
  const double doubted = std::pow(needed / kTidyEvidence, kDoubtPerLogSignal * many);
  model.evidence_unit = static_cast<float>(std::clamp(std::max(needed, doubted), 1.0, kWidestUnit));
}

double default_threshold(const Model& model) {
  double rows_between = default_rows_between(model);
  if (model.needs.judges_signals)
    rows_between =
        std::max(rows_between, kDefaultReadingsBetween / static_cast<double>(model.signals.size()));
  const auto rows = static_cast<double>(model.tail.rows);
  const double unheard_of = model.tail.extrapolated_peak(kHistoriesBetween * rows);
  const double at_rate = model.tail.threshold_for(rows_between);
  double clear_of_noise = (1 + kDoubtRows / rows) * unheard_of;
  if (rows < kDoubtRows || unheard_of > kLightTail * at_rate) {
    clear_of_noise = std::min(clear_of_noise, noise_ceiling(model) * model.tail.median);
  }
  const double threshold = std::max(
      {at_rate, kRoutineMargin * model.tail.threshold_for(kRoutineRowsBetween), clear_of_noise});
  if (!model.needs.judges_signals || rows > 2 * rows_between) return threshold;
  // What came five times, where hardly one event is due, was no incident.
  const double habit =
      kRoutineMargin * model.tail.peaks[std::min<size_t>(4, model.tail.peaks.size() - 1)];
  return std::clamp(habit, threshold, kLightTail * threshold);
}

void move_threshold(Model& model, double threshold) {
  model.alarm.threshold = threshold;
  if (!model.is_fused()) return;
  // With many signals, even the usual score may be near the threshold.
  model.alarm.release = std::clamp(model.tail.raised_level(threshold) / threshold, kRelease, 1.0);
}

}  // namespace

void set_threshold(Model& model, const HeldOutScores& scores) {
  model.alarm.min_length = model.settings.min_length;
  model.tail = ScoreTail::of(scores.statistics, model.alarm.min_length);
  if (!scores.evidence.empty())
    model.evidence_tail = ScoreTail::of(scores.evidence, model.alarm.min_length);
  limit_evidence(model, default_rows_between(model));
  if (!model.is_fused()) {
    model.alarm.threshold = model.members[0]->own_threshold();
  } else {
    model.score_unit = default_threshold(model);
    model.tail.median /= model.score_unit;
    for (float& peak : model.tail.peaks) peak = static_cast<float>(peak / model.score_unit);
    move_threshold(model, 1);
  }
  if (!model.settings.false_alarms.empty()) set_false_alarms(model, model.settings.false_alarms);
}

void set_false_alarms(Model& model, const std::string& rate) {
  const double rows_between = AlarmRate(rate).rows_between_alarms(model.record.step_seconds);
  move_threshold(model, model.tail.threshold_for(rows_between));
  limit_evidence(model, rows_between);
  model.settings.false_alarms = rate;
}

}  // namespace mscred
