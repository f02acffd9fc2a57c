#pragma once

#include <memory>
#include <string>

#include "nn/parameters.h"

namespace mscred {

/// A convolution or a transposed convolution, with the bias that `parameters` holds for it, if any.
class ConvLayer {
 public:
  struct Spec {
    std::string name;
    ConvShape shape;  ///< When transposed, the layer maps this shape's output to its input.
    bool transposed = false;
    Activation activation = Activation::none;
  };

  ConvLayer(Engine& engine, const Parameters& parameters, Spec spec);

  const Filter& filter() const { return *filter_; }
  /// Call after the parameters' values change.
  void load_weights();

  void forward(ConstView input, View output) const;

  /// Adds to the gradients of the weights and the bias. `gradient` comes in as that of `output`,
  /// and leaves as that of the output before its activation, ready for the two functions below.
  void backward(ConstView input, ConstView output, View gradient) const;
  void set_input_gradient(ConstView gradient, View input_gradient) const;
  void add_input_gradient(ConstView gradient, View input_gradient) const;

 private:
  Engine& engine_;
  Spec spec_;
  std::unique_ptr<Filter> filter_;
  View weights_;
  View weights_gradient_;
  View bias_;
  View bias_gradient_;
};

}  // namespace mscred
