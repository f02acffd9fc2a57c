#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/moments.h"
#include "core/view.h"
#include "sensors/score_limits.h"

namespace mscred {

/// A sample of many values, each of which comes once in every row of a replay.
class RowSamples {
 public:
  RowSamples(size_t rows, size_t signals)
      : rows_(rows), stride_(ceil_div(rows, std::clamp<size_t>(200'000 / signals, 400, 4000))) {}

  /// Returns whether the row is in the sample. Other rows count only for the peaks.
  bool begin_row(size_t row) {
    part_ = row * kHistoryParts / rows_;
    next_ = 0;
    return is_sampled_ = row % stride_ == 0;
  }

  void add(float value) {
    if (next_ == samples_.size()) {
      samples_.emplace_back();
      peaks_.emplace_back();
    }
    if (is_sampled_) samples_[next_].push_back(value);
    float& peak = peaks_[next_++][part_];
    peak = std::max(peak, std::abs(value));
  }

  std::span<const float> of(size_t value) const { return samples_[value]; }
  float mean(size_t value) const {
    Moments moments;
    for (const float one : of(value)) moments.add(one);
    return static_cast<float>(moments.mean());
  }
  /// The size that a value reaches in most parts of the history, and so not just in an incident.
  float routine_peak(size_t value) const {
    return quantile(std::vector(peaks_[value].begin(), peaks_[value].end()), 0.5);
  }
  float highest_peak(size_t value) const { return std::ranges::max(peaks_[value]); }

 private:
  size_t rows_;
  size_t stride_;
  size_t part_ = 0;
  size_t next_ = 0;
  bool is_sampled_ = false;
  std::vector<std::vector<float>> samples_;
  std::vector<std::array<float, kHistoryParts>> peaks_;
};

}  // namespace mscred
