#pragma once

#include <optional>
#include <vector>

#include "nn/batch_norm_layer.h"
#include "nn/dense_layer.h"

namespace mscred {

/// Dense layers in a chain, with a leaky ReLU after each but the last.
class Perceptron {
 public:
  struct LayerSpec {
    size_t outputs = 0;
    bool normalised = false;  ///< A batch norm follows, whose shift replaces the layer's bias.
  };

  struct Spec {
    size_t inputs = 0;
    std::vector<LayerSpec> layers;
    double leak = 0;

    /// Layer i is named dense.i, and its batch norm norm.i.
    ParameterLayout parameter_layout() const;
  };

  /// Has room for batches of up to `rows`. Built for inference, it has no gradients.
  Perceptron(Engine& engine, const Spec& spec, size_t rows, Phase purpose);

  const Parameters& parameters() const { return parameters_; }
  /// Call after the parameters' values change.
  void load_weights();

  /// `input` is [rows, inputs]. The result is valid until the next call.
  ConstView forward(ConstView input, Phase phase) const;

  /// Where a loss leaves its gradient with respect to the result of `forward`.
  View output_gradient(size_t rows) const { return layers_.back().gradient.first(rows); }
  /// After a `forward` of `input` in training, adds to the parameters' gradient.
  void backward(ConstView input) const;
  /// Instead sets the input's gradient alone. No layer may be normalised.
  void backward_to_input(View input_gradient) const;

 private:
  struct Layer {
    DenseLayer dense;
    std::optional<BatchNormLayer> norm;
    View sums;    ///< the dense layer's output
    View output;  ///< the same memory, unless a norm's gradient needs the sums
    View gradient;
  };

  Engine& engine_;
  double leak_;
  Parameters parameters_;
  std::vector<Layer> layers_;
};

}  // namespace mscred
