#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "kernels/engine.h"
#include "support/numbers.h"

namespace mscred::testing {

/// Whether `gradient` is that of `loss` with respect to `values`, by central differences along a
/// few random directions. The engine must work in double precision.
inline ::testing::AssertionResult is_gradient_of(const std::function<double()>& loss,
                                                 const Engine& engine, View values,
                                                 ConstView gradient) {
  // Small enough to cross none of SELU's kinks, and large enough to dwarf the loss's rounding.
  constexpr double kStep = 1e-6;
  const auto start = engine.download<double>(values);
  const auto slopes = engine.download<double>(gradient);
  Random random(3);
  std::array<double, 3> claimed{};
  std::array<double, 3> measured{};
  for (size_t trial = 0; trial < claimed.size(); ++trial) {
    const auto direction = uniform_values(random, start.size(), -1, 1);
    for (size_t i = 0; i < start.size(); ++i) claimed[trial] += slopes[i] * direction[i];
    for (const double step : {kStep, -kStep}) {
      auto moved = start;
      for (size_t i = 0; i < start.size(); ++i) moved[i] += step * direction[i];
      engine.upload(moved, values);
      measured[trial] += loss() / (2 * step);
    }
  }
  engine.upload(start, values);
  const double error = relative_error(claimed, measured);
  return ::testing::AssertionResult(error < 1e-5) << "off by " << error << " of its norm";
}

}  // namespace mscred::testing
