#pragma once

#include <cstdint>

#include "core/stop.h"
#include "kernels/backend.h"
#include "models/context_samples.h"
#include "nn/perceptron.h"

namespace mscred {

struct Estimate {
  float mean = 0;
  float spread = 1;

  /// The negative logarithm of Student's density with four degrees of freedom, but for a constant.
  /// Its heavy tails keep the faults in a history from bending a fit.
  float loss(float value) const;
};

/// Gives a column's mean and spread from a row of `ContextSamples` in which it is hidden. Its input
/// is the features and a mask, and its output the means and the spreads' logarithms.
class MaskedNetwork {
 public:
  static constexpr std::size_t kHidden = 48;
  using Hidden = std::array<float, kHidden>;
  struct Run {
    std::shared_ptr<const Backend> backend;
    std::uint64_t seed = 0;
    StopRequest stop;
    std::size_t steps = 800;
  };

  static Perceptron shape(std::size_t columns);
  /// Learns the `targets` among the columns, from all samples but those in [first, end).
  static MaskedNetwork train(const ContextSamples& samples, std::span<const std::size_t> targets,
                             std::pair<std::size_t, std::size_t> held_out, const Run& run);

  /// The first layer with nothing hidden. Hiding a column is then a subtraction.
  Hidden first_layer(std::span<const float> features) const;
  Estimate estimate(std::span<const float> features, Hidden first, std::size_t column) const;

  std::vector<float> weights;  ///< as its shape lays them out
};

}  // namespace mscred
