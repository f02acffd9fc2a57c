#pragma once

#include <span>
#include <vector>

#include "models/masked_network.h"

namespace mscred {

/// Bends a linear fit, and gives it a spread, by the value that it predicts. A machine is seldom
/// as noisy at rest as at full load.
struct SpreadCurve {
  static constexpr std::size_t kKnots = 12;
  static constexpr std::size_t kNumbers = 3 * kKnots;

  /// The knots' predicted values, which never fall; their corrections; and their spreads.
  std::span<const float, kNumbers> numbers;

  /// `fitted` and `held_out` predict `values`.
  static std::vector<float> fit(std::span<const float> values, std::span<const float> fitted,
                                std::span<const float> held_out, float least_spread);
  Estimate at(float predicted) const;
};

}  // namespace mscred
