#include "sensors/fitting/tolerances.h"

#include "sensors/fitting/grouping.h"
#include "sensors/fitting/resolution.h"

namespace mscred {
namespace {

// Minutes, hours and days, for the usual steps. A history must hold an average several times.
constexpr std::array<float, 4> kEvidenceRows{4, 24, 144, 864};
constexpr float kFewestAveragesInHistory = 10;
// In spreads. A symptom that is mostly constant would otherwise have no unit.
constexpr float kLeastUnit = 0.4F;

// An average may reach so many of its deviations, so many times its wander, and this margin over
// its routine peak. It may always reach what white noise would, and a little more.
constexpr float kToleratedDeviations = 4.5F;
constexpr float kToleratedWander = 3.3F;
constexpr float kRoutinePeakMargin = 1.3F;
constexpr float kToleratedNoise = 5;
constexpr float kLeastTolerance = 0.7F;
// A history this short has shown only half of what is normal.
constexpr float kShortTrainingRows = 300;
// Unrest has only one side. Distances between windows come many times for each that is new.
constexpr float kUnrestTolerance = 0.65F;
constexpr float kExcessTolerance = 1.5F;
constexpr float kExcessPerLogSignal = 0.3F;

// A residual whose slow average moves this much more than noise would has an untidy future too. It
// is then granted the offset that is of no practical size, and a little less of it at once.
constexpr float kUntidyUnits = 0.15F;
constexpr float kNegligibleUnrest = 0.2F;
constexpr float kNegligibleAtOnce = 0.6F;
// Nor is a sensor right to its last few digits.
constexpr float kNegligibleDigits = 3;
constexpr size_t kFewestDigitSteps = 4;
// In the signal's standard deviations, so that no budget makes a model blind.
constexpr float kWidestTolerance = 9;

// Von Neumann's ratio over these parts is 2 if they are independent, and near 0 for a drift.
constexpr size_t kDriftParts = 20;
constexpr double kStationaryRatio = 1.3;
constexpr double kDriftingRatio = 0.8;
// A drift may go on at this many times its usual speed.
constexpr double kDriftSpeed = 4;
constexpr float kFollowingSpeed = 2.4F;
// Only a signal that is hardly explained drifts. If a relation does, that is the wear to be found.
constexpr float kUnexplainedDeviations = 0.7F;
// A signal that reaches further than this in units has seasons, and its level says little.
constexpr float kSeasonalReach = 12;
constexpr float kSeasonalTolerance = 0.45F;
constexpr float kWidestForSeasons = 7;  // standard deviations
// The most that one signal without seasons adds to a statistic, which is about 1 on a normal row,
// by what has been wrong with it for a while.
constexpr float kMostLasting = 5;

float deviation_about(std::span<const float> values, float centre) {
  std::vector<float> sizes(values.size());
  std::ranges::transform(values, sizes.begin(), [&](float x) { return std::abs(x - centre); });
  return robust_deviation(std::move(sizes));
}

std::vector<float> levels_of_parts(std::span<const float> values, size_t parts) {
  std::vector<float> levels;
  for (size_t part = 0; part < parts; ++part) {
    const auto own =
        values.first(values.size() * (part + 1) / parts).subspan(values.size() * part / parts);
    if (!own.empty()) levels.push_back(quantile(std::vector(own.begin(), own.end()), 0.5));
  }
  return levels;
}

/// The last digit of a measurement, in its standard deviations; 0 for counts and settings.
float last_digit(const Model& model, const TrainingRows& history, size_t signal) {
  const std::vector<float> steps =
      steps_between_values(history.scaled, model.signals.size(), signal);
  if (steps.size() < kFewestDigitSteps) return 0;
  const float step = std::ranges::min(steps);
  return step * model.scaler.scale[signal] > 0.99 ? 0 : step / model.scaler.deviation[signal];
}

float wander_of(std::span<const float> values) {
  Moments parts;
  for (const float level : levels_of_parts(values, kHistoryParts)) parts.add(level);
  return static_cast<float>(parts.deviation());
}

/// How far values may move in the time of the history; 0 if they keep coming back.
float reach_of(std::span<const float> values) {
  const std::vector<float> levels = levels_of_parts(values, kDriftParts);
  Moments spread;
  double squares = 0;
  for (size_t part = 0; part < levels.size(); ++part) {
    spread.add(levels[part]);
    if (part > 0) squares += std::pow(levels[part] - levels[part - 1], 2);
  }
  if (squares == 0) return 0;
  const double step = std::sqrt(squares / static_cast<double>(levels.size() - 1));
  const double ratio = std::pow(step / spread.deviation(), 2);
  const double drifting = (kStationaryRatio - ratio) / (kStationaryRatio - kDriftingRatio);
  return static_cast<float>(kDriftSpeed * step * kDriftParts * std::clamp(drifting, 0.0, 1.0));
}

std::vector<float> rows_of_averages(Symptom symptom, size_t history_rows) {
  if (symptom == Symptom::excess) return {1};
  if (symptom == Symptom::unrest) return {kEvidenceRows[1]};
  std::vector<float> rows;
  std::ranges::copy_if(kEvidenceRows, std::back_inserter(rows), [&](float length) {
    return rows.empty() || length * kFewestAveragesInHistory <= static_cast<float>(history_rows);
  });
  return rows;
}

/// From 0 for the average of white noise to 1.
float untidiness(std::span<const float> averages, float rows) {
  // Half as much again as an exponential average of unit noise has.
  const float of_noise = 0.75F / rows;
  const float beyond = std::pow(deviation_about(averages, 0), 2.0F) - of_noise;
  return std::min(1.0F, std::sqrt(std::max(0.0F, beyond)) / kUntidyUnits);
}

}  // namespace

ToleranceFit::ToleranceFit(Model& model, const TrainingRows& history, size_t rows)
    : model_(model), symptoms_(rows, model.signals.size()), averages_(rows, model.signals.size()) {
  const std::vector<float> zeros(model.signals.size());
  for (size_t signal = 0; signal < zeros.size(); ++signal)
    last_digits_.push_back(last_digit(model, history, signal));
  for (const Predictor& predictor : model.predictors) {
    for (const Symptom symptom : predictor.symptoms) {
      EvidenceChannel& channel =
          model.evidence.emplace_back(EvidenceChannel{.source = std::string(predictor.name),
                                                      .symptom = symptom,
                                                      .rows = rows_of_averages(symptom, rows),
                                                      .centre = zeros,
                                                      .unit = std::vector(zeros.size(), 1.0F),
                                                      .drift = zeros,
                                                      .untidiness = zeros,
                                                      .widest = zeros});
      channel.tolerance.assign(channel.rows.size() * zeros.size(), 1e30F);
    }
  }
}

void ToleranceFit::add_symptoms(size_t row, const Fusion& fusion) {
  if (!symptoms_.begin_row(row)) return;
  for (size_t channel = 0; channel < model_.evidence.size(); ++channel) {
    const Prediction& prediction =
        fusion.predictions()[model_.place_of(model_.evidence[channel].source)];
    for (size_t signal = 0; signal < model_.signals.size(); ++signal) {
      symptoms_.add(fusion.evidence().symptoms(channel)[signal]);
      symptoms_.add(prediction.spread_of(signal));
    }
  }
}

void ToleranceFit::set_units() {
  size_t next = 0;
  for (EvidenceChannel& channel : model_.evidence) {
    std::vector<Habit>& habits = habits_.emplace_back();
    for (size_t signal = 0; signal < channel.unit.size(); ++signal) {
      const auto values = symptoms_.of(next++);
      const float centre = quantile(std::vector(values.begin(), values.end()), 0.5);
      const float unit = std::max(deviation_about(values, centre), kLeastUnit);
      const float deviations = unit * symptoms_.mean(next++);
      const float unexplained = std::min(1.0F, std::pow(deviations / kUnexplainedDeviations, 2.0F));
      habits.push_back(
          {deviations, wander_of(values) / unit, unexplained * reach_of(values) / unit});
      channel.centre[signal] = centre;
      channel.unit[signal] = unit;
      if (channel.symptom != Symptom::excess)
        channel.widest[signal] = shortness() * kWidestTolerance / deviations;
      channel.drift[signal] =
          kFollowingSpeed * habits.back().reach / static_cast<float>(model_.record.rows);
    }
  }
  if (model_.needs.judges_signals) limit_statistics();
}

float ToleranceFit::shortness() const {
  return 1 + kShortTrainingRows / static_cast<float>(model_.record.rows);
}

void ToleranceFit::limit_statistics() {
  const size_t signals = model_.signals.size();
  const size_t counted = signals > kMostUngroupedSignals ? kLeadingSignals : signals;
  // A lone signal has no other to drown.
  const float most = signals == 1 ? kTamedFrom : kMostLasting * static_cast<float>(counted);
  std::vector<float> limits;
  for (size_t signal = 0; signal < signals; ++signal) {
    // Its seasons are those that no predictor explains.
    std::optional<float> reach;
    for (size_t channel = 0; channel < habits_.size(); ++channel) {
      const float own = habits_[channel][signal].reach;
      if (model_.evidence[channel].symptom == Symptom::offset)
        reach = std::min(own, reach.value_or(own));
    }
    limits.push_back(most / (1 + std::pow(reach.value_or(0) / kSeasonalReach, 4.0F)));
  }
  for (Statistic& statistic : model_.statistics) statistic.most_lasting = limits;
}

void ToleranceFit::doubt_groups(double trust) {
  if (model_.groups.size() > 1) relation_doubt_ /= static_cast<float>(std::sqrt(trust));
}

void ToleranceFit::add_averages(size_t row, const Fusion& fusion) {
  averages_.begin_row(row);
  for (size_t channel = 0; channel < model_.evidence.size(); ++channel) {
    for (const float average : fusion.evidence().averages(channel)) averages_.add(average);
  }
}

void ToleranceFit::set_tolerances() {
  size_t first = 0;
  for (size_t channel = 0; channel < habits_.size(); ++channel) {
    set_tolerances(model_.evidence[channel], habits_[channel], first);
    first += model_.evidence[channel].tolerance.size();
  }
}

void ToleranceFit::set_tolerances(EvidenceChannel& channel, std::span<const Habit> habits,
                                  size_t first) const {
  const size_t signals = habits.size();
  const Predictor& source = model_.predictors[model_.place_of(channel.source)];
  float times = shortness() * (source.uses_relations ? relation_doubt_ : 1);
  float negligible = source.negligible_offset;
  if (channel.symptom == Symptom::unrest) {
    times *= kUnrestTolerance;
    negligible = kNegligibleUnrest;
  } else if (channel.symptom == Symptom::excess) {
    float moving = 0;
    for (size_t signal = 0; signal < signals; ++signal)
      moving += averages_.routine_peak(first + signal) > 0 ? 1.0F : 0.0F;
    times *= kExcessTolerance * (1 + kExcessPerLogSignal * std::log(std::max(1.0F, moving)));
  }
  const size_t slow = std::min<size_t>(2, channel.rows.size() - 1);
  for (size_t signal = 0; signal < signals; ++signal) {
    const Habit& habit = habits[signal];
    const float seasons = kSeasonalTolerance * std::max(0.0F, habit.reach - kSeasonalReach);
    const float digits =
        channel.symptom == Symptom::offset ? kNegligibleDigits * last_digits_[signal] : 0;
    const float untidy =
        untidiness(averages_.of(first + slow * signals + signal), channel.rows[slow]);
    for (size_t scale = 0; scale < channel.rows.size(); ++scale) {
      const size_t cell = scale * signals + signal;
      const float rows = channel.rows[scale];
      const float usual = kToleratedDeviations * deviation_about(averages_.of(first + cell), 0);
      const float wander = kToleratedWander * habit.wander;
      const float seen = std::max(
          {std::hypot(usual, wander),
           std::min(std::hypot(usual, wander + seasons), kWidestForSeasons / habit.unit_deviations),
           kRoutinePeakMargin * expanded(averages_.routine_peak(first + cell)),
           kLeastTolerance + kToleratedNoise / std::sqrt(rows)});
      const float granted = untidy * std::max(negligible, digits) *
                            (rows == kEvidenceRows[0] ? kNegligibleAtOnce : 1);
      channel.tolerance[cell] = std::max(times * seen, granted / habit.unit_deviations);
    }
    // One signal's spikes must not dull those that have none.
    const bool overshot =
        expanded(averages_.highest_peak(first + signal)) > channel.tolerance[signal];
    channel.untidiness[signal] = overshot ? 1 : untidy;
  }
}

}  // namespace mscred
