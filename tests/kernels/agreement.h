#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <vector>

#include "support/backends.h"
#include "support/rig.h"

namespace mscred::testing {

using Views = std::vector<ConstView>;
/// Runs some operations, and returns the tensors that they wrote.
using Scenario = std::function<Views(Rig&)>;
using Results = std::vector<std::vector<double>>;

inline Results results_on(std::shared_ptr<const Backend> backend, const Scenario& scenario) {
  Rig rig(std::move(backend));
  Results results;
  for (const ConstView view : scenario(rig)) results.push_back(rig.download<double>(view));
  return results;
}

/// Whether every tuned back end is within rounding of the reference, and gives the same bits on
/// one thread as on two. Scenarios keep their operands at about unit norm, which is the floor here.
inline ::testing::AssertionResult agrees_with_reference(const Scenario& scenario) {
  // Rounding grows with the root of a sum's length, and the longest have some 64^2 terms.
  constexpr double kRoundings = 64;
  const Results expected = results_on(make_reference_backend(), scenario);
  for (const BackendFactory& make : tuned_backends()) {
    const auto backend = make(1);
    const Results actual = results_on(backend, scenario);
    for (size_t i = 0; i < expected.size(); ++i) {
      const double error = relative_error(actual[i], expected[i], 1);
      if (error <= kRoundings * epsilon_of(*backend) + 2 * backend->operand_epsilon()) continue;
      return ::testing::AssertionFailure()
             << backend->name() << ": result " << i << " is off by " << error << " of its norm";
    }
    if (results_on(make(2), scenario) != actual) {
      return ::testing::AssertionFailure() << backend->name() << ": two threads differ from one";
    }
  }
  return ::testing::AssertionSuccess();
}

}  // namespace mscred::testing
