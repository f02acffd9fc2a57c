#pragma once

// What the CPU and the GPU both do for one row or value of a classifier, in float32.

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "kernels/any_device.h"
#include "kernels/operations.h"

namespace mscred {

/// One row's term of `FocalLoss`. `gradient` may be null.
MSCRED_ON_ANY_DEVICE inline float focal_term(const float* logits, std::size_t classes,
                                             std::size_t label, float gamma, float weight,
                                             float* gradient) {
  float top = logits[0];
  for (std::size_t i = 1; i < classes; ++i) top = fmaxf(top, logits[i]);
  float others = 0;
  for (std::size_t i = 0; i < classes; ++i) others += i == label ? 0 : expf(logits[i] - top);
  const float own = expf(logits[label] - top);
  const float total = own + others;
  // 1 - p would round to 0 for a confident row.
  const float miss = others / total;
  const float log_p = miss < 0.5F ? log1pf(-miss) : logits[label] - top - logf(total);
  const float focus = weight * powf(miss, gamma);
  const float by_log_p = focus * (gamma * own / total * (miss > 0 ? log_p / miss : -1) - 1);
  for (std::size_t i = 0; i < classes && gradient != nullptr; ++i) {
    const float slope = by_log_p * (i == label ? miss : -expf(logits[i] - top) / total);
    // Products with subnormal numbers are a hundred times slower on a CPU.
    gradient[i] = fabsf(slope) < 1e-20F ? 0 : slope;
  }
  return -focus * log_p;
}

/// One value of `SignStep`.
MSCRED_ON_ANY_DEVICE inline float sign_step(float value, float slope, float origin, float reach,
                                            float share) {
  const float moved = slope == 0 ? value : value + copysignf(share * reach, slope);
  return fminf(fmaxf(moved, origin - reach), origin + reach);
}

/// One input value's part of `Ramps` and its gradient. Each `row` has all of one record's ramps.
struct RampTable {
  explicit RampTable(const Ramps::Table& table)
      : starts(table.starts.as<std::int32_t>()),
        centres(table.centres.as<float>()),
        slopes(table.slopes.as<float>()),
        lows(table.lows.as<float>()),
        highs(table.highs.as<float>()),
        columns(table.starts.size() - 1),
        ramps(table.centres.size()) {}

  MSCRED_ON_ANY_DEVICE void spread(float value, std::size_t column, float* __restrict row) const {
    for (std::int32_t j = starts[column], end = starts[column + 1]; j < end; ++j) {
      const float line = (value - centres[j]) * slopes[j];
      const float raised = line < lows[j] ? lows[j] : line;
      row[j] = raised > highs[j] ? highs[j] : raised;
    }
  }

  MSCRED_ON_ANY_DEVICE float gather(std::size_t column, const float* row,
                                    const float* gradient) const {
    float sum = 0;
    for (std::int32_t j = starts[column]; j < starts[column + 1]; ++j)
      sum += row[j] > lows[j] && row[j] < highs[j] ? gradient[j] * slopes[j] : 0;
    return sum;
  }

  const std::int32_t* starts;
  const float* centres;
  const float* slopes;
  const float* lows;
  const float* highs;
  std::size_t columns;
  std::size_t ramps;
};

}  // namespace mscred
