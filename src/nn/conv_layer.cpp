#include "nn/conv_layer.h"

namespace mscred {

ConvLayer::ConvLayer(Engine& engine, const Parameters& parameters, Spec spec)
    : engine_(engine),
      spec_(std::move(spec)),
      filter_(engine.make_filter(spec_.shape)),
      weights_(parameters.values_of(spec_.name + ".weight")),
      weights_gradient_(parameters.gradient_of(spec_.name + ".weight")),
      bias_(parameters.values_of(spec_.name + ".bias")),
      bias_gradient_(parameters.gradient_of(spec_.name + ".bias")) {}

void ConvLayer::load_weights() {
  engine_.load_filter(weights_, *filter_);
}

void ConvLayer::forward(ConstView input, View output) const {
  engine_.run(Convolution{.filter = *filter_,
                          .transposed = spec_.transposed,
                          .input = input,
                          .bias = bias_,
                          .activation = spec_.activation,
                          .output = output});
}

void ConvLayer::backward(ConstView input, ConstView output, View gradient) const {
  if (spec_.activation == Activation::selu) engine_.run(SeluGradient{output, gradient});
  if (!bias_.empty()) engine_.run(BiasGradient{gradient, bias_gradient_});
  if (spec_.transposed) {
    engine_.run(WeightGradient{*filter_, gradient, input, weights_gradient_});
  } else {
    engine_.run(WeightGradient{*filter_, input, gradient, weights_gradient_});
  }
}

void ConvLayer::set_input_gradient(ConstView gradient, View input_gradient) const {
  engine_.run(Convolution{.filter = *filter_,
                          .transposed = !spec_.transposed,
                          .input = gradient,
                          .output = input_gradient});
}

void ConvLayer::add_input_gradient(ConstView gradient, View input_gradient) const {
  engine_.run(Convolution{.filter = *filter_,
                          .transposed = !spec_.transposed,
                          .input = gradient,
                          .accumulate = true,
                          .output = input_gradient});
}

}  // namespace mscred
