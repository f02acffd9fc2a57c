#pragma once

#include "sensors/events/event.h"
#include "sensors/model.h"

namespace mscred {

/// Looks again at single rows of a series that has been scored, if a member knows pairs.
class Explainer {
 public:
  /// The model and the series must outlive it.
  Explainer(const Model& model, const Series& series,
            const std::shared_ptr<const Backend>& backend);

  const PairExplainer& pairs() const { return pairs_; }
  /// Of the group that has this signal. `row` must have a score, and `pairs().explain` be set.
  Explanation explain(size_t row, size_t signal);
  /// The few pairs with a suspect in them that stand out most in the shortest window at the peak.
  std::vector<BrokenPair> broken_pairs(const Event& event);
  /// The same without the series, from the scaled rows up to the peak.
  std::vector<BrokenPair> broken_pairs(const Event& event, std::span<const float> scaled) const;

 private:
  void fill_rows();
  std::span<const float> rows_until(size_t row);
  Explanation explain(std::span<const float> scaled, size_t signal) const;

  const Model& model_;
  const Series& series_;
  PairExplainer pairs_;
  std::vector<float> scaled_;  ///< with the earlier rows, and without the blank ones
  std::vector<size_t> ends_;   ///< for each row, where it ends in `scaled_`
};

}  // namespace mscred
