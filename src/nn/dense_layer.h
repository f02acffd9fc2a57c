#pragma once

#include <string>

#include "nn/conv_layer.h"

namespace mscred {

/// output = input * weights, plus the bias that `parameters` holds for it, if any. Tensors are
/// [rows, columns]. It runs as a convolution, and so has every back end's fastest product.
class DenseLayer {
 public:
  DenseLayer(Engine& engine, const Parameters& parameters, const std::string& name, size_t inputs,
             size_t outputs)
      : convolution_(engine, parameters, {name, ConvShape::dense(inputs, outputs)}) {}

  /// Call after the parameters' values change.
  void load_weights() { convolution_.load_weights(); }

  void forward(ConstView input, View output) const {
    convolution_.forward(as_pixels(input), as_pixels(output));
  }

  /// Adds to the gradients of the weights and the bias, and sets `input_gradient` unless absent.
  void backward(ConstView input, View output_gradient, View input_gradient) const {
    convolution_.backward(as_pixels(input), {}, as_pixels(output_gradient));
    if (!input_gradient.empty()) set_input_gradient(output_gradient, input_gradient);
  }

  void set_input_gradient(ConstView output_gradient, View input_gradient) const {
    convolution_.set_input_gradient(as_pixels(output_gradient), as_pixels(input_gradient));
  }

 private:
  template <class Byte>
  static BasicView<Byte> as_pixels(BasicView<Byte> rows) {
    return rows.reshaped({rows.items(), 1, 1, rows.shape().item_size()});
  }

  ConvLayer convolution_;
};

}  // namespace mscred
