#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "core/state_archive.h"

namespace mscred {

/// Exponential averages of each signal, over a few, some and many rows.
class MovingAverages {
 public:
  static constexpr std::array<float, 3> kRows{2, 8, 32};
  /// After this many rows, it hardly matters where the averages began.
  static constexpr std::size_t kWarmUpRows = 45;

  explicit MovingAverages(std::size_t signals) : values_(kRows.size() * signals) {}

  void add(std::span<const float> row) {
    seen_ = std::min(seen_ + 1, kRows.back());
    float* average = values_.data();
    for (const float rows : kRows) {
      // A plain mean at first, so that the first row does not stand for all that came before.
      const float rate = 1 / std::min(rows, seen_);
      for (std::size_t i = 0; i < row.size(); ++i) average[i] += rate * (row[i] - average[i]);
      average += row.size();
    }
  }

  /// Moves an angle's averages by whole turns, to where they are nearest to its next value.
  void unwrap(std::size_t signal, float period, float next) {
    for (std::size_t i = signal; i < values_.size(); i += values_.size() / kRows.size())
      values_[i] = next + std::remainder(values_[i] - next, period);
  }

  /// [averages, signals]
  std::span<const float> values() const { return values_; }
  std::span<const float> fastest() const { return values().first(values_.size() / kRows.size()); }
  std::span<const float> slowest() const { return values().last(values_.size() / kRows.size()); }

  void serialize(StateArchive& archive) {
    archive.keep("averages.values", values_);
    archive.keep("averages.seen", seen_);
  }

 private:
  std::vector<float> values_;
  float seen_ = 0;
};

}  // namespace mscred
