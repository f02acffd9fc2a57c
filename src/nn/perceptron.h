#pragma once

#include "nn/graph.h"

namespace mscred {

/// clamp((a row's column - centre) * slope, low, high)
struct Ramp {
  size_t column = 0;
  float centre = 0;
  float slope = 1;
  float low = 0;
  float high = 0;
};

/// Dense layers in a chain, with a leaky ReLU after each but the last.
struct Perceptron {
  struct Layer {
    size_t outputs = 0;
    bool normalised = false;  ///< A batch norm follows, whose shift replaces the layer's bias.
  };

  size_t inputs = 0;
  std::vector<Layer> layers;
  double leak = 0;
  std::vector<Ramp>
      ramps;  ///< If there are any, the first layer reads these in place of the inputs.

  /// Layer i is named dense.i, and its batch norm norm.i.
  nn::Graph graph() const;
  ParameterLayout parameter_layout() const { return graph().parameter_layout(); }
};

}  // namespace mscred
