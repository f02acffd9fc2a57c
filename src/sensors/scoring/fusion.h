#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sensors/scoring/ensemble.h"
#include "sensors/scoring/evidence_track.h"

namespace mscred {

/// What a model makes of one row.
struct Assessment {
  float score = 0;
  float fresh_score = 0;  ///< without what has been wrong for a while
  /// Each member's own score; 1 is the top of its normal range.
  std::vector<float> members;
  std::vector<float> contributions;  ///< each signal's blame
  std::vector<float> fresh_contributions;
  std::vector<double> expected;  ///< in each signal's own unit

  // Only for a model that judges signals.
  std::vector<double> reach;    ///< of the band, to either side of `expected`
  std::vector<float> evidence;  ///< 1 at a signal's tolerance
  std::vector<SignalState> states;

  void serialize(StateArchive& archive);
};

/// What is known of a row's readings before any member has predicted them.
struct RowCondition {
  std::span<const Presence> presence;
  std::span<const SignalState> sensors;  ///< empty if none has failed
  std::span<const double> readings;      ///< NaN where there is none, or its sensor has failed
  std::span<const double> taken;         ///< by the transforms; empty if nothing
};

/// Joins what the members make of a row into one score.
///
/// The statistics notice change. They are joined by their weighted geometric mean: an alarm needs
/// them to agree, and none can drown the others by its scale. A signal's evidence and a failed
/// sensor each alarm by themselves.
class Fusion {
 public:
  /// Both must outlive it.
  Fusion(const Model& model, const Ensemble& ensemble);

  /// Takes the ensemble's current row, which has `rows_before` it since the last break. Evidence
  /// also takes the `readings` that are not NaN, as it needs no rows before them.
  void add(std::span<const Presence> presence, size_t rows_before,
           std::span<const double> readings = {});
  /// After a break in the rows.
  void restart();
  void serialize(StateArchive& archive);

  std::span<const Prediction> predictions() const { return ensemble_.predictions(); }
  std::span<const StatisticTrack> tracks() const { return tracks_; }
  const EvidenceTrack& evidence() const { return evidence_; }
  std::span<const Suspicion> suspicions() const { return suspicions_; }
  /// Of the statistics' scores, without the members' own scores or the model's unit.
  double geometric_mean() const;
  /// On the row that was added last, which the ensemble must still be on.
  void assess(const RowCondition& row, Assessment& assessment);

 private:
  void take_logs(double (StatisticTrack::*score)() const) const;
  /// The weighted geometric mean of a member's statistics, or of all, by those logarithms.
  double mean_of(std::optional<size_t> member) const;
  size_t best_band(size_t signal, bool deviates, bool may_forecast) const;
  void suspect_signals();
  void assign_blame(std::vector<double>& expected);
  void judge_signals(const RowCondition& row, Assessment& assessment);
  void expect_with_bands(const RowCondition& row, Assessment& assessment) const;

  const Model& model_;
  const Ensemble& ensemble_;
  std::vector<size_t> sources_;          ///< each statistic's predictor
  std::vector<size_t> band_sources_;     ///< each band's
  std::vector<size_t> narrowest_bands_;  ///< for each signal
  std::vector<float> blame_weights_;     ///< [statistics, signals]
  std::vector<Presence> watched_;        ///< A condition is absent.
  std::vector<Presence> read_;
  bool warm_ = true;  ///< The statistics have this row in them.
  bool settled_ = true;
  double trust_ = 1;  ///< in the forecasts, from 0 to 1
  std::vector<Suspicion> suspicions_;
  RowBlame blame_;
  std::vector<float> most_;  ///< scratch, like the next two
  std::vector<float> accused_;
  mutable std::vector<double> logs_;
  std::vector<StatisticTrack> tracks_;
  EvidenceTrack evidence_;
};

}  // namespace mscred
