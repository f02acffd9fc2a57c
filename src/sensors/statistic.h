#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/vectorised.h"
#include "sensors/score_limits.h"
#include "sensors/scoring/signal_availability.h"
#include "sensors/scoring/slow_average.h"

namespace mscred {

/// One way of turning a predictor's residuals into a contribution for each signal, which is about 1
/// on a normal row, and those into a score.
struct Statistic {
  std::string name;
  std::string source;       ///< the predictor's name
  float residual_rows = 1;  ///< The residual is averaged over these, which brings out a shift,
  float square_rows = 1;    ///< and its square over these, which brings out unrest.
  /// The score is the contributions' root mean square, not their mean: one signal counts for more.
  bool quadratic = false;
  /// If not 0, only so many of the highest contributions count, lest hundreds of quiet signals
  /// drown a few.
  std::size_t leading = 0;
  double weight = 1;        ///< in the fused score; a model's add up to 1
  double blame_weight = 1;  ///< likewise, in the blame

  std::vector<float> deviation;  ///< of each signal's averaged residual on normal rows
  /// What each contribution is divided by: more than 1 for a signal that often jumps, like a valve.
  std::vector<float> damping;
  /// The most that each signal contributes by what has been wrong for a while; empty for no limit.
  std::vector<float> most_lasting;
  double top = 1;  ///< of the score on normal rows
};

/// Scales both kinds of weight to add up to 1.
void normalise_weights(std::span<Statistic> statistics);

/// A square that grows only slowly beyond 16 deviations, so that one wild value neither outweighs
/// many signals nor lingers in the averages.
inline float tamed_square(float deviations) {
  return kTamedFrom * vector_log(1 + deviations * deviations / kTamedFrom);
}

/// A statistic as it follows a stream of rows.
class StatisticTrack {
 public:
  /// The statistic must outlive the track.
  explicit StatisticTrack(const Statistic& statistic);

  void add(std::span<const float> residuals, std::span<const Presence> presence);
  void serialize(StateArchive& archive);

  std::span<const float> averaged_residuals() const { return state_.averaged; }
  std::span<const float> contributions() const { return state_.contributions; }
  /// Without the offset and the unrest that each residual has had for a while.
  std::span<const float> fresh_contributions() const { return state_.fresh; }
  /// Both are relative to the statistic's top.
  double score() const;
  double fresh_score() const { return score_of(state_.fresh); }

  /// For each signal.
  struct State {
    std::vector<float> averaged;
    std::vector<float> contributions;
    std::vector<SlowAverage> offsets;
    std::vector<float> beside_offset;  ///< the contributions of the residuals less their offsets
    std::vector<SlowAverage> unrest;
    std::vector<float> fresh;
  };

 private:
  double score_of(std::span<const float> contributions) const;

  const Statistic* statistic_;
  State state_;
  mutable std::vector<float> limited_;  ///< scratch
  mutable std::vector<float> leaders_;  ///< scratch
};

}  // namespace mscred
