#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "core/random.h"
#include "kernels/backend.h"

namespace mscred::testing {

/// One, even, and odd sizes that fall short of a vector or a tile, or just overhang it.
constexpr std::array<size_t, 5> kAwkwardSizes{1, 2, 7, 19, 33};

/// Floats, so that back ends of every precision start from the very same numbers.
inline std::vector<float> uniform_values(Random& random, size_t count, double low, double high) {
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(random.uniform(low, high));
  return values;
}

/// The relative rounding error of one arithmetic step on a back end.
inline double epsilon_of(const Backend& backend) {
  return backend.element_type() == ElementType::f64 ? std::numeric_limits<double>::epsilon()
                                                    : std::numeric_limits<float>::epsilon();
}

/// The maximum norm of the difference, over that of `expected`. Where terms may cancel, `floor` is
/// their norm, and the least that the difference is divided by. A NaN counts as infinitely wrong.
inline double relative_error(std::span<const double> actual, std::span<const double> expected,
                             double floor = std::numeric_limits<double>::min()) {
  constexpr double kWrong = std::numeric_limits<double>::infinity();
  if (actual.size() != expected.size() || expected.empty()) return kWrong;
  double difference = 0;
  double norm = floor;
  for (size_t i = 0; i < expected.size(); ++i) {
    if (!std::isfinite(actual[i] - expected[i])) return kWrong;
    difference = std::max(difference, std::abs(actual[i] - expected[i]));
    norm = std::max(norm, std::abs(expected[i]));
  }
  return difference / norm;
}

}  // namespace mscred::testing
