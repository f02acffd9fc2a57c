#pragma once

#include <span>
#include <vector>

#include "nn/perceptron.h"

namespace mscred {

/// A perceptron with its weights, for rows on the host.
class TrainedPerceptron {
 public:
  /// `weights` are in the order of the spec's `parameter_layout`.
  TrainedPerceptron(Engine& engine, const Perceptron::Spec& spec, std::span<const float> weights,
                    size_t rows_per_piece = 2048);

  /// [any count, inputs] to [that count, outputs]. No row affects another.
  std::vector<float> apply(std::span<const float> rows);

 private:
  Engine& engine_;
  View piece_;
  Perceptron network_;
};

}  // namespace mscred
