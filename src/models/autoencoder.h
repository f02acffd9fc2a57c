#pragma once

#include <span>
#include <vector>

#include "models/autoencoder_shape.h"

namespace mscred {

/// A trained autoencoder.
class Autoencoder {
 public:
  /// `weights` are in the order of the shape's `parameter_layout`.
  Autoencoder(Engine& engine, const AutoencoderShape& shape, std::span<const float> weights);

  /// `rows` and the result are [any count, inputs], scaled. Each row is rebuilt from itself alone.
  std::vector<float> rebuild(std::span<const float> rows);

 private:
  Engine& engine_;
  View piece_;
  Perceptron network_;
};

}  // namespace mscred
