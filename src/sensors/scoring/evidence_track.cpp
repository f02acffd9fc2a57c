#include "sensors/scoring/evidence_track.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace mscred {
namespace {

// Averages over no more rows than the first are the short ones, and over more than the others the
// long and the longest.
constexpr float kShortRows = 8;
constexpr float kLongRows = 100;
constexpr float kLongestRows = 500;
// A long average rises no further than this many tolerances, or it would outlast a fault by far.
constexpr float kHighestLongAverage = 1.1F;
// A signal stops deviating below this share of its tolerance. What only the longest average shows
// may come and go, as a loss of power does with the wind.
constexpr float kReleasedEvidence = 0.92F;
constexpr float kReleasedLongestEvidence = 0.6F;
// A centre that may drift follows over this many rows.
constexpr float kFollowingRows = 50;
// A signal has jumped if its short averages are this many times their recent level, and their
// worst.
constexpr float kJumpOverUsual = 2;
constexpr float kJumpOverWorst = 1.5;
constexpr float kUsualRows = 32;
constexpr float kWorstRows = 300;
constexpr float kNoveltyRows = 16;
// A deviating signal scores the first, plus the second times the logarithm of its evidence.
constexpr float kLeastSaturated = 1.02F;
constexpr float kSaturatedSlope = 0.1F;
// Times the square of its evidence, what any other signal scores.
constexpr float kFaintEvidence = 0.3F;
constexpr float kNoLimit = std::numeric_limits<float>::infinity();

float median_of(float a, float b, float c) {
  return greater(lesser(a, b), lesser(greater(a, b), c));
}

/// Moves a centre that has `drifted` towards a symptom, by no more than `farthest`, and returns
/// what is left of the symptom. Anything on the way back to the training's centre is normal.
float beyond_drift(float units, float& drifted, float steps, float farthest, float limit) {
  drifted = std::clamp(std::lerp(drifted, units, std::min(1.0F, steps / kFollowingRows)),
                       std::min(0.0F, drifted - farthest), std::max(0.0F, drifted + farthest));
  drifted = std::max(-limit, std::min(drifted, limit));
  return units - std::clamp(units, std::min(0.0F, drifted), std::max(0.0F, drifted));
}

MSCRED_VECTORISED void find_symptoms(const EvidenceChannel& given, std::span<const float> residuals,
                                     EvidenceTrack::Channel& own, EvidenceTrack::Row& row) {
  const float unrest = given.symptom == Symptom::unrest ? 1 : 0;
  const float* const centre = given.centre.data();
  const float* const unit = given.unit.data();
  const float* const steps = row.steps.data();
  const float* const moving_rows = row.moving_rows.data();
  float* const last = own.last.data();
  float* const last_but_one = own.last_but_one.data();
  float* const symptoms = own.symptoms.data();
  float* const units = row.units.data();
#pragma omp simd
  for (size_t i = 0; i < residuals.size(); ++i) {
    const float now = residuals[i];
    const float old_last = last[i];
    const float old_last_but_one = last_but_one[i];
    const float old_symptom = symptoms[i];
    // After a break, the rows before it say nothing.
    const float before = steps[i] > kShortRows ? now : old_last;
    // The median of three passes over a lone spike.
    const float symptom =
        unrest > 0 ? std::abs(now - before) : median_of(now, before, old_last_but_one);
    const bool judged = moving_rows[i] > 0;
    last_but_one[i] = judged ? before : old_last_but_one;
    last[i] = judged ? now : old_last;
    symptoms[i] = judged ? symptom : old_symptom;
    units[i] = (symptoms[i] - centre[i]) / unit[i];
  }
}

/// An offset counts on either side.
float size_of(float average, Symptom symptom) {
  return greater(average, average * (symptom == Symptom::offset ? -1.0F : 1.0F));
}

/// Within its tolerance, an average's evidence is its share of that.
MSCRED_VECTORISED void move_averages(const EvidenceChannel& given, EvidenceTrack::Channel& own,
                                     EvidenceTrack::Row& row) {
  const size_t signals = row.units.size();
  const Symptom symptom = given.symptom;
  const float* const moving_rows = row.moving_rows.data();
  float* const units = row.units.data();
  float* const quick = row.quick.data();
  float* const highest = own.highest.data();
#pragma omp simd
  for (size_t i = 0; i < signals; ++i) {
    units[i] = compressed(units[i]);
    highest[i] = 0;
  }
  for (size_t scale = 0; scale < given.rows.size(); ++scale) {
    const float rows = given.rows[scale];
    const float reach = rows > kLongRows ? kHighestLongAverage : kNoLimit;
    const float quickness = rows <= kShortRows ? 1 : 0;
    const float* const tolerances = &own.tolerances[scale * signals];
    float* const averages = &own.averages[scale * signals];
#pragma omp simd
    for (size_t i = 0; i < signals; ++i) {
      const float moved =
          averages[i] + (rows <= moving_rows[i] ? 1 / rows : 0) * (units[i] - averages[i]);
      averages[i] = within(moved, -reach * tolerances[i], reach * tolerances[i]);
      const float share = size_of(averages[i], symptom) / tolerances[i];
      highest[i] = greater(highest[i], share);
      quick[i] = greater(quick[i], quickness * share);
    }
  }
}

}  // namespace

bool EvidenceTrack::Spell::note(float evidence, float rows) {
  if (evidence > 1) {
    alarming_rows = alarming_rows == 0 ? rows : std::min(alarming_rows, rows);
    longest_rows = std::max(longest_rows, rows);
  }
  const bool is_slow = std::min(rows, longest_rows) > kLongestRows;
  return evidence > (is_slow ? kReleasedLongestEvidence : kReleasedEvidence);
}

EvidenceTrack::EvidenceTrack(const Model& model)
    : model_(model),
      evidence_(model.evidence.empty() ? 0 : model.signals.size()),
      accusers_(evidence_.size()),
      states_(evidence_.size()),
      spells_(evidence_.size()),
      last_times_(evidence_.size()) {
  const size_t signals = evidence_.size();
  const std::vector<float> zeros(signals);
  row_ = {zeros, zeros, zeros, zeros};
  for (const EvidenceChannel& channel : model.evidence) {
    std::vector<float> tolerances = channel.tolerance;
    for (size_t cell = 0; cell < tolerances.size(); ++cell) {
      const float widened = std::min(
          tolerances[cell] * std::pow(model.evidence_unit, channel.untidiness[cell % signals]),
          channel.widest[cell % signals]);
      tolerances[cell] = compressed(std::max(tolerances[cell], widened));
    }
    channels_.push_back({model.place_of(channel.source), zeros, zeros, zeros, zeros,
                         std::vector<float>(tolerances.size()), tolerances, zeros});
  }
}

void EvidenceTrack::add(std::span<const Prediction> predictions, std::span<const Presence> presence,
                        std::int64_t time, TimeKind kind) {
  const std::int64_t start = has_dates(kind) ? model_.last_time : 0;
  std::int64_t before = time;
  float steps = 0;
  for (size_t signal = 0; signal < evidence_.size(); ++signal) {
    // Without a reading the evidence stands: a sensor that overheats and dies has not recovered.
    row_.moving_rows[signal] = row_.quick[signal] = 0;
    if (presence[signal] != Presence::judged) continue;
    if (const std::int64_t own = last_times_[signal].value_or(start); own != before) {
      before = own;
      steps = static_cast<float>(std::abs(ticks_between(before, time)) /
                                 static_cast<double>(model_.alignment.step));
    }
    row_.steps[signal] = steps;
    last_times_[signal] = time;
    const float alarming_rows = std::exchange(spells_[signal].alarming_rows, 0);
    const bool is_plain = alarming_rows > 0 && alarming_rows < kLongRows;
    row_.moving_rows[signal] = is_plain ? std::max(kShortRows, alarming_rows) : kNoLimit;
  }
  for (size_t index = 0; index < channels_.size(); ++index) {
    Channel& own = channels_[index];
    find_symptoms(model_.evidence[index], predictions[own.source].residuals, own, row_);
    follow_drift(index);
    move_averages(model_.evidence[index], own, row_);
  }
  for (size_t signal = 0; signal < evidence_.size(); ++signal) {
    if (row_.moving_rows[signal] > 0) {
      float evidence = 0;
      for (const Channel& own : channels_) evidence = greater(evidence, own.highest[signal]);
      evidence_[signal] = evidence;
      follow_spell(signal,
                   (evidence > 1 || is_deviating(states_[signal])) && weigh_closely(signal));
    } else {
      for (Channel& own : channels_) own.highest[signal] = 0;
    }
    spells_[signal].novelty *= 1 - 1 / kNoveltyRows;
  }
}

void EvidenceTrack::follow_drift(size_t channel) {
  const EvidenceChannel& given = model_.evidence[channel];
  for (size_t signal = 0; signal < evidence_.size(); ++signal) {
    if (given.drift[signal] <= 0 || row_.moving_rows[signal] == 0) continue;
    const float steps = row_.steps[signal];
    // A fault is never followed.
    const float farthest = is_deviating(states_[signal]) ? 0 : given.drift[signal] * steps;
    row_.units[signal] = beyond_drift(row_.units[signal], channels_[channel].drifted[signal], steps,
                                      farthest, given.widest[signal]);
  }
}

bool EvidenceTrack::weigh_closely(size_t signal) {
  bool is_held = false;
  evidence_[signal] = 0;
  for (size_t index = 0; index < channels_.size(); ++index) {
    const EvidenceChannel& given = model_.evidence[index];
    Channel& own = channels_[index];
    for (size_t scale = 0; scale < given.rows.size(); ++scale) {
      const float rows = given.rows[scale];
      const size_t cell = scale * evidence_.size() + signal;
      const float size = size_of(own.averages[cell], given.symptom);
      const float tolerance = own.tolerances[cell];
      const float evidence =
          size > tolerance ? expanded(size) / expanded(tolerance) : size / tolerance;
      if (rows <= kShortRows) row_.quick[signal] = greater(row_.quick[signal], evidence);
      is_held |= spells_[signal].note(evidence, rows);
      if (evidence > evidence_[signal]) accusers_[signal] = own.source;
      evidence_[signal] = greater(evidence_[signal], evidence);
      own.highest[signal] = greater(own.highest[signal], evidence);
    }
  }
  return is_held;
}

void EvidenceTrack::follow_spell(size_t signal, bool is_held) {
  const float quick_evidence = row_.quick[signal];
  Spell& spell = spells_[signal];
  const float evidence = evidence_[signal];
  const bool deviates = evidence > 1 || (is_deviating(states_[signal]) && is_held);
  const bool jumped =
      quick_evidence > std::max({1.0F, kJumpOverUsual * spell.usual, kJumpOverWorst * spell.worst});
  states_[signal] = deviates ? SignalState::deviating : SignalState::normal;
  if (jumped) states_[signal] = SignalState::jumped;
  spell.usual += (quick_evidence - spell.usual) / kUsualRows;
  spell.worst += (quick_evidence - spell.worst) / (quick_evidence > spell.worst ? 3 : kWorstRows);
  if (!deviates) {
    spell.longest_rows = spell.worst = spell.announced = spell.novelty = 0;
  } else if (evidence > 2 * spell.announced) {
    spell.announced = evidence;
    spell.novelty = 1;
  }
}

float EvidenceTrack::highest(size_t channel) const {
  const float* const values = channels_[channel].highest.data();
  float highest = 0;
#pragma omp simd reduction(max : highest)
  for (size_t signal = 0; signal < evidence_.size(); ++signal)
    highest = greater(highest, values[signal]);
  return highest;
}

float EvidenceTrack::score() const {
  float highest = 0;
  for (size_t signal = 0; signal < evidence_.size(); ++signal) {
    const float evidence = evidence_[signal];
    if (!is_deviating(states_[signal])) {
      highest = std::max(highest, kFaintEvidence * evidence * evidence);
      continue;
    }
    const float saturated = kLeastSaturated + kSaturatedSlope * std::log(std::max(evidence, 1.0F));
    highest =
        std::max({highest, saturated, std::lerp(saturated, evidence, spells_[signal].novelty)});
  }
  return highest;
}

void EvidenceTrack::serialize(StateArchive& archive) {
  for (Channel& channel : channels_) {
    for (size_t signal = 0; signal < evidence_.size(); ++signal) {
      archive.keep("evidence.earlier", channel.last[signal]);
      archive.keep("evidence.earlier", channel.last_but_one[signal]);
    }
    archive.keep("evidence.drifted", channel.drifted);
    archive.keep("evidence.averages", channel.averages);
  }
  archive.keep("evidence.highest", evidence_);
  archive.keep("evidence.accusers", accusers_);
  archive.keep("evidence.states", states_);
  for (auto& time : last_times_) archive.keep("evidence.last_times", time);
  for (Spell& spell : spells_) {
    for (float* value : {&spell.alarming_rows, &spell.longest_rows, &spell.usual, &spell.worst,
                         &spell.announced, &spell.novelty})
      archive.keep("evidence.spells", *value);
  }
  const auto is_unknown = [&](size_t place) { return place >= model_.predictors.size(); };
  if (std::ranges::any_of(accusers_, is_unknown)) StateArchive::misfit("evidence.accusers");
}

}  // namespace mscred
