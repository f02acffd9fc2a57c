#pragma once

#include <span>
#include <vector>

#include "sensors/model.h"

namespace mscred {

/// Adds up each signal's symptoms over time, so that a small deviation that lasts is noticed.
///
/// While a short average is beyond its tolerance, the signal's longer ones stand still. A plain
/// fault thus ends when it is over, and only a faint one needs long to be ruled out.
class EvidenceTrack {
 public:
  /// The model must outlive it.
  explicit EvidenceTrack(const Model& model);

  void add(std::span<const Prediction> predictions, std::span<const Presence> presence,
           std::int64_t time, TimeKind kind);
  void serialize(StateArchive& archive);

  /// Its predictor.
  size_t source(size_t channel) const { return channels_[channel].source; }
  /// A channel's symptoms on the last row, before their centre and unit.
  std::span<const float> symptoms(size_t channel) const { return channels_[channel].symptoms; }
  /// [rows, signals], in units.
  std::span<const float> averages(size_t channel) const { return channels_[channel].averages; }
  /// A channel's highest average, in tolerances.
  float highest(size_t channel) const;

  /// Each signal's highest average, in tolerances.
  std::span<const float> evidence() const { return evidence_; }
  std::span<const SignalState> states() const { return states_; }
  /// The predictor that gave the evidence of a signal that deviates.
  std::span<const size_t> accusers() const { return accusers_; }
  /// Above 1 while any signal deviates. It saturates, lest an old fault drown a new one, and shows
  /// the evidence in full only for some rows each time that it has doubled.
  float score() const;

  /// Each list has a number for each signal, or is [rows, signals].
  struct Channel {
    size_t source = 0;
    std::vector<float> last;  ///< residuals
    std::vector<float> last_but_one;
    std::vector<float> symptoms;
    std::vector<float> drifted;  ///< how far each centre has moved, in units
    std::vector<float> averages;
    std::vector<float> tolerances;  ///< of those, widened by the model's unit, and compressed
    std::vector<float> highest;     ///< of a signal's averages on the last row, in tolerances
  };

  /// What the channels share on one row, for each signal.
  struct Row {
    std::vector<float> steps;        ///< since it was last judged
    std::vector<float> moving_rows;  ///< Averages over no more than these move. 0 if not judged.
    std::vector<float> units;        ///< of the channel in hand
    std::vector<float> quick;        ///< the highest of its short averages, in tolerances
  };

 private:
  /// What a signal has been through since it began to deviate.
  struct Spell {
    float alarming_rows = 0;  ///< behind its shortest average that is too high; 0 if none is
    float longest_rows = 0;   ///< behind the longest that has been
    float usual = 0;          ///< its short averages' evidence, over the last dozens of rows
    float worst = 0;          ///< the same, but slow to fall
    float announced = 0;      ///< the evidence when it had last doubled
    float novelty = 0;        ///< 1 then, and fading

    /// Takes the evidence of an average over so many rows, and returns whether that holds the
    /// spell.
    bool note(float evidence, float rows);
  };

  void follow_drift(size_t channel);
  /// For a signal that is, or has been, beyond a tolerance. Returns whether its spell is held.
  bool weigh_closely(size_t signal);
  void follow_spell(size_t signal, bool is_held);

  const Model& model_;
  std::vector<Channel> channels_;
  Row row_;
  std::vector<float> evidence_;
  std::vector<size_t> accusers_;
  std::vector<SignalState> states_;
  std::vector<Spell> spells_;
  std::vector<std::optional<std::int64_t>> last_times_;  ///< at which each signal was judged
};

}  // namespace mscred
