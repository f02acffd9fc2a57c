#pragma once

#include "sensors/fitting/row_samples.h"
#include "sensors/fitting/training_rows.h"
#include "sensors/scoring/fusion.h"

namespace mscred {

/// Measures a model's channels of evidence, in two replays of its held-out rows: first the symptoms
/// and their units, and then their averages and tolerances.
class ToleranceFit {
 public:
  /// Gives the model its channels, which tolerate anything until they are measured.
  ToleranceFit(Model& model, const TrainingRows& history, size_t rows);

  void add_symptoms(size_t row, const Fusion& fusion);
  void set_units();
  /// Groups are chosen for moving together in these very rows, so their relations may yet part.
  void doubt_groups(double trust);
  void add_averages(size_t row, const Fusion& fusion);
  void set_tolerances();

 private:
  /// How one signal's symptom behaved in training.
  struct Habit {
    float unit_deviations = 1;  ///< its unit, in the signal's standard deviations
    float wander = 0;           ///< in units, between the parts of the history
    float reach = 0;            ///< the units that it may drift in the time of the history
  };

  /// `first` is the channel's first average among the samples.
  void set_tolerances(EvidenceChannel& channel, std::span<const Habit> habits, size_t first) const;
  void limit_statistics();
  float shortness() const;

  Model& model_;
  std::vector<float> last_digits_;
  float relation_doubt_ = 1;
  RowSamples symptoms_;
  RowSamples averages_;
  std::vector<std::vector<Habit>> habits_;  ///< [channels][signals]
};

}  // namespace mscred
