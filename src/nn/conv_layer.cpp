#include "nn/conv_layer.h"

namespace mscred {
namespace {

View part_of(View flat, const ParameterSpec* spec) {
  if (flat.empty() || spec == nullptr) return {};
  return flat.slice(spec->offset, spec->shape.size()).reshaped(spec->shape);
}

}  // namespace

ConvLayer::ConvLayer(Engine& engine, const Parameters& parameters, Spec spec)
    : engine_(engine), spec_(std::move(spec)), filter_(engine.make_filter(spec_.shape)) {
  const ParameterSpec* weights = parameters.layout.find(spec_.name + ".weight");
  const ParameterSpec* bias = parameters.layout.find(spec_.name + ".bias");
  weights_ = part_of(parameters.values, weights);
  weights_gradient_ = part_of(parameters.gradient, weights);
  bias_ = part_of(parameters.values, bias);
  bias_gradient_ = part_of(parameters.gradient, bias);
}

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
