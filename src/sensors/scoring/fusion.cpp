#include "sensors/scoring/fusion.h"

#include <algorithm>
#include <cmath>

namespace mscred {
namespace {

// A failed sensor's score, in thresholds.
constexpr float kSensorScore = 1.1F;
// A signal whose fresh contribution is above this has just changed.
constexpr float kSurprisingContribution = 15;
// Of a change, what adds to a lasting fault's score, so that it stands out as it would have
// without.
constexpr float kAddedChange = 0.5F;
// Straight after a break, the statistics that need no past alarm at no less than this times their
// top.
constexpr double kUnsettledMargin = 1.25;
// A failed sensor's blame. A statistic gives a normal signal about 1.
constexpr float kSensorBlame = 25;

/// The predictor that blames a signal `most` says what it should have been.
MSCRED_VECTORISED void add_blame(const StatisticTrack& track, const float* weights,
                                 std::span<const float> predicted, RowBlame& blame, float* most,
                                 float* expected) {
  const float* const whole = track.contributions().data();
  const float* const fresh = track.fresh_contributions().data();
  float* const whole_sums = blame.whole.data();
  float* const fresh_sums = blame.fresh.data();
#pragma omp simd
  for (size_t i = 0; i < predicted.size(); ++i) {
    const float own = weights[i] * whole[i];
    const float value = predicted[i];
    const float before = expected[i];
    whole_sums[i] += own;
    fresh_sums[i] += weights[i] * fresh[i];
    expected[i] = own > most[i] ? value : before;
    most[i] = greater(most[i], own);
  }
}

}  // namespace

void Assessment::serialize(StateArchive& archive) {
  archive.keep("verdict.score", score);
  archive.keep("verdict.fresh_score", fresh_score);
  archive.keep_list("verdict.members", members);
  archive.keep_list("verdict.contributions", contributions);
  archive.keep_list("verdict.fresh_contributions", fresh_contributions);
  archive.keep_list("verdict.expected", expected);
  if (archive.predates("verdict.states")) return;
  archive.keep_list("verdict.reach", reach);
  archive.keep_list("verdict.evidence", evidence);
  archive.keep_list("verdict.states", states);
}

Fusion::Fusion(const Model& model, const Ensemble& ensemble)
    : model_(model), ensemble_(ensemble), suspicions_(model.signals.size()), evidence_(model) {
  sources_.reserve(model.statistics.size());
  for (const Statistic& statistic : model.statistics) sources_.push_back(model.place_of(statistic));
  for (const Band& band : model.bands) band_sources_.push_back(model.place_of(band.source));
  for (size_t signal = 0; signal < model.signals.size(); ++signal)
    narrowest_bands_.push_back(best_band(signal, /*deviates=*/false, /*may_forecast=*/true));
  for (const Statistic& statistic : model.statistics) {
    // That a signal often jumps makes it less alarming, more than it makes it less to blame.
    for (const float damping : statistic.damping)
      blame_weights_.push_back(static_cast<float>(statistic.blame_weight * std::sqrt(damping)));
  }
  restart();
}

void Fusion::restart() {
  // What was wrong before the break is no news after it.
  if (model_.needs.judges_signals && !tracks_.empty()) return;
  tracks_.clear();
  for (const Statistic& statistic : model_.statistics) tracks_.emplace_back(statistic);
}

void Fusion::serialize(StateArchive& archive) {
  for (StatisticTrack& track : tracks_) track.serialize(archive);
  evidence_.serialize(archive);
  if (archive.restoring()) suspect_signals();
}

void Fusion::add(std::span<const Presence> presence, size_t rows_before,
                 std::span<const double> readings) {
  watched_.assign(presence.begin(), presence.end());
  for (const size_t signal : model_.conditions) watched_[signal] = Presence::absent;
  warm_ = rows_before >= model_.needs.warm_up_rows;
  settled_ = rows_before >= model_.settling_rows;
  const auto settling = static_cast<double>(model_.settling_rows);
  trust_ = settling > 0 ? std::clamp(static_cast<double>(rows_before) / settling - 1, 0.0, 1.0) : 1;
  for (size_t i = 0; warm_ && i < tracks_.size(); ++i)
    tracks_[i].add(ensemble_.predictions()[sources_[i]].residuals, watched_);
  if (model_.evidence.empty()) return;
  read_ = watched_;
  for (size_t signal = 0; signal < readings.size(); ++signal) {
    if (!std::isnan(readings[signal]) && !model_.is_condition(signal))
      read_[signal] = Presence::judged;
  }
  evidence_.add(ensemble_.predictions(), read_, ensemble_.time(), ensemble_.time_kind());
  suspect_signals();
}

void Fusion::suspect_signals() {
  if (evidence_.states().empty()) return;
  most_.assign(suspicions_.size(), 0);
  for (const StatisticTrack& track : tracks_) {
    std::ranges::transform(most_, track.fresh_contributions(), most_.begin(),
                           [](float most, float fresh) { return greater(most, fresh); });
  }
  for (size_t signal = 0; signal < suspicions_.size(); ++signal) {
    suspicions_[signal] =
        most_[signal] > kSurprisingContribution ? Suspicion::surprising : Suspicion::none;
    if (is_deviating(evidence_.states()[signal]) &&
        model_.predictors[evidence_.accusers()[signal]].gives_band)
      suspicions_[signal] = Suspicion::deviating;
  }
}

void Fusion::take_logs(double (StatisticTrack::*score)() const) const {
  logs_.resize(tracks_.size());
  for (size_t i = 0; warm_ && i < tracks_.size(); ++i) logs_[i] = std::log((tracks_[i].*score)());
}

double Fusion::mean_of(std::optional<size_t> member) const {
  if (!warm_) return 0;
  const auto mean = [&](bool with_past) {
    double logs = 0;
    double weights = 0;
    for (size_t i = 0; i < tracks_.size(); ++i) {
      const MemberPredictor& source = model_.predictors[sources_[i]];
      if ((member && member != source.member) || (source.uses_past && !with_past)) continue;
      logs += model_.statistics[i].weight * logs_[i];
      weights += model_.statistics[i].weight;
    }
    return weights > 0 ? std::exp(logs / weights) : 0;
  };
  const double full = mean(true);
  if (trust_ == 1) return full;
  // Forecasts are poor at first, so the others must agree with them, and then ever less.
  const double agreed = mean(false) * std::min(1.0, model_.score_unit / kUnsettledMargin);
  return std::lerp(std::min(full, agreed), full, trust_);
}

double Fusion::geometric_mean() const {
  take_logs(&StatisticTrack::score);
  return mean_of({});
}

void Fusion::assess(const RowCondition& row, Assessment& assessment) {
  assign_blame(assessment.expected);
  take_logs(&StatisticTrack::fresh_score);
  assessment.fresh_score = static_cast<float>(mean_of({}) / model_.score_unit);
  assessment.score = static_cast<float>(geometric_mean() / model_.score_unit);
  assessment.members.clear();
  for (const auto& stream : ensemble_.streams()) {
    const float own = stream->own_score(ensemble_.averages(), watched_, blame_);
    const double fused = mean_of(assessment.members.size());
    assessment.members.push_back(std::max(static_cast<float>(fused), own));
    assessment.score = std::max(own, assessment.score);
  }
  if (model_.needs.judges_signals) judge_signals(row, assessment);
  assessment.contributions = blame_.whole;
  assessment.fresh_contributions = blame_.fresh;
}

void Fusion::judge_signals(const RowCondition& row, Assessment& assessment) {
  const size_t signals = model_.signals.size();
  const auto threshold = static_cast<float>(model_.threshold());
  assessment.evidence.assign(evidence_.evidence().begin(), evidence_.evidence().end());
  assessment.evidence.resize(signals);
  assessment.states.assign(evidence_.states().begin(), evidence_.states().end());
  assessment.states.resize(signals);
  float lasting = evidence_.score();
  for (size_t signal = 0; signal < signals; ++signal) {
    if (!row.sensors.empty() && is_sensor_fault(row.sensors[signal])) {
      assessment.states[signal] = row.sensors[signal];
      lasting = std::max(lasting, kSensorScore);
      blame_.whole[signal] += kSensorBlame;
    } else if (is_deviating(assessment.states[signal])) {
      blame_.whole[signal] += tamed_square(assessment.evidence[signal]);
    }
  }
  for (size_t channel = 0; channel < model_.evidence.size(); ++channel) {
    const size_t member = model_.predictors[evidence_.source(channel)].member;
    assessment.members[member] = std::max(assessment.members[member], evidence_.highest(channel));
  }
  const float change = assessment.score;
  assessment.score =
      std::max(change, threshold * lasting + (lasting > 1 ? kAddedChange * change : 0));
  if (!model_.bands.empty()) expect_with_bands(row, assessment);
}

size_t Fusion::best_band(size_t signal, bool deviates, bool may_forecast) const {
  const auto rank = [&](size_t band) {
    const size_t source = band_sources_[band];
    return std::tuple(!deviates || source != evidence_.accusers()[signal],
                      !may_forecast && model_.predictors[source].symptoms.empty(),
                      model_.bands[band].usual[signal]);
  };
  size_t best = 0;
  for (size_t band = 1; band < band_sources_.size(); ++band) {
    if (rank(band) < rank(best)) best = band;
  }
  return best;
}

void Fusion::expect_with_bands(const RowCondition& row, Assessment& assessment) const {
  const Scaler& scaler = model_.scaler;
  assessment.reach.resize(model_.signals.size());
  for (size_t signal = 0; signal < model_.signals.size(); ++signal) {
    // A forecast would follow a fault, and knows nothing without the signal's last readings.
    const bool deviates = is_deviating(evidence_.states()[signal]);
    const bool may_forecast =
        warm_ && settled_ && !deviates && row.presence[signal] != Presence::absent;
    const size_t best = may_forecast ? narrowest_bands_[signal]
                                     : best_band(signal, deviates, /*may_forecast=*/false);
    const Prediction& prediction = ensemble_.predictions()[band_sources_[best]];
    assessment.expected[signal] = scaler.in_own_unit(signal, prediction.expected[signal]) +
                                  (row.taken.empty() ? 0 : row.taken[signal]);
    assessment.reach[signal] = scaler.scale[signal] * scaler.deviation[signal] *
                               model_.bands[best].reach[signal] * prediction.spread_of(signal);
  }
}

void Fusion::assign_blame(std::vector<double>& expected) {
  const size_t signals = model_.signals.size();
  blame_.whole.assign(signals, 0);
  blame_.fresh.assign(signals, 0);
  most_.assign(signals, 0);
  accused_.assign(ensemble_.levels().begin(), ensemble_.levels().end());
  for (size_t i = 0; warm_ && i < tracks_.size(); ++i) {
    const std::span<const float> own = ensemble_.predictions()[sources_[i]].expected;
    add_blame(tracks_[i], &blame_weights_[i * signals], own.empty() ? ensemble_.levels() : own,
              blame_, most_.data(), accused_.data());
  }
  expected.resize(signals);
  for (size_t signal = 0; signal < signals; ++signal) {
    // A forecast follows a signal that has gone astray, but nobody would expect it there.
    expected[signal] = std::clamp(model_.scaler.in_own_unit(signal, accused_[signal]),
                                  model_.normal_low[signal], model_.normal_high[signal]);
  }
}

}  // namespace mscred
