#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/moments.h"

namespace mscred {

/// From each of a signal's values to the next higher one. `rows` is [count, signals].
inline std::vector<float> steps_between_values(std::span<const float> rows, std::size_t signals,
                                               std::size_t signal) {
  constexpr float kRounding = 1e-4F;
  std::vector<float> values;
  for (std::size_t i = signal; i < rows.size(); i += signals) values.push_back(rows[i]);
  std::ranges::sort(values);
  std::vector<float> steps;
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (values[i] - values[i - 1] > kRounding) steps.push_back(values[i] - values[i - 1]);
  }
  return steps;
}

/// The narrowest spread that a signal may be given, in its standard deviations. One that moves in
/// steps, like a count, must not be surprising for taking one.
inline float least_spread(std::span<const float> standard, std::size_t signals,
                          std::size_t signal) {
  constexpr float kLeast = 0.03F;
  constexpr float kOfConstant = 0.1F;
  const std::vector<float> steps = steps_between_values(standard, signals, signal);
  if (steps.empty()) return kOfConstant;
  std::vector<float> values;
  for (std::size_t i = signal; i < standard.size(); i += signals) values.push_back(standard[i]);
  // A switch's step is its whole range, and a wrong position must still count.
  const auto [low, high] = std::ranges::minmax(values);
  const bool is_rare = quantile(values, 0.05) == quantile(values, 0.95);
  return std::max(kLeast,
                  std::min(std::ranges::min(steps) / 2, (high - low) / (is_rare ? 3.0F : 16.0F)));
}

}  // namespace mscred
