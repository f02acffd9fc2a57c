#include "nn/perceptron.h"

namespace mscred {
namespace {

std::string dense_name(size_t layer) {
  return "dense." + std::to_string(layer);
}

std::string norm_name(size_t layer) {
  return "norm." + std::to_string(layer);
}

size_t inputs_of(const Perceptron::Spec& spec, size_t layer) {
  return layer == 0 ? spec.inputs : spec.layers[layer - 1].outputs;
}

}  // namespace

ParameterLayout Perceptron::Spec::parameter_layout() const {
  ParameterLayout layout;
  for (size_t i = 0; i < layers.size(); ++i) {
    layout.add_dense(dense_name(i), inputs_of(*this, i), layers[i].outputs, !layers[i].normalised);
    if (layers[i].normalised) layout.add_batch_norm(norm_name(i), layers[i].outputs);
  }
  return layout;
}

Perceptron::Perceptron(Engine& engine, const Spec& spec, size_t rows, Phase purpose)
    : engine_(engine), leak_(spec.leak), parameters_{spec.parameter_layout()} {
  parameters_.values = engine.tensor({parameters_.layout.size()});
  if (purpose == Phase::training) parameters_.gradient = engine.zeros({parameters_.layout.size()});
  for (size_t i = 0; i < spec.layers.size(); ++i) {
    const Shape shape{rows, spec.layers[i].outputs};
    Layer layer{DenseLayer(engine, parameters_, dense_name(i), inputs_of(spec, i), shape[1])};
    layer.sums = layer.output = engine.tensor(shape);
    if (spec.layers[i].normalised) {
      layer.norm.emplace(engine, parameters_, norm_name(i));
      layer.output = engine.tensor(shape);
    }
    if (purpose == Phase::training) layer.gradient = engine.tensor(shape);
    layers_.push_back(std::move(layer));
  }
}

void Perceptron::load_weights() {
  for (Layer& layer : layers_) layer.dense.load_weights();
}

ConstView Perceptron::forward(ConstView input, Phase phase) const {
  const size_t rows = input.items();
  for (const Layer& layer : layers_) {
    const View output = layer.output.first(rows);
    layer.dense.forward(input, layer.sums.first(rows));
    if (layer.norm) layer.norm->forward(layer.sums.first(rows), output, phase);
    if (&layer != &layers_.back()) engine_.run(LeakyRelu{output, leak_});
    input = output;
  }
  return input;
}

void Perceptron::backward(ConstView input) const {
  const size_t rows = input.items();
  for (size_t i = layers_.size(); i-- > 0;) {
    const Layer& layer = layers_[i];
    const View gradient = layer.gradient.first(rows);
    if (i + 1 < layers_.size())
      engine_.run(LeakyReluGradient{layer.output.first(rows), leak_, gradient});
    if (layer.norm) layer.norm->backward(layer.sums.first(rows), gradient);
    if (i == 0) {
      layer.dense.backward(input, gradient, {});
    } else {
      const Layer& below = layers_[i - 1];
      layer.dense.backward(below.output.first(rows), gradient, below.gradient.first(rows));
    }
  }
}

void Perceptron::backward_to_input(View input_gradient) const {
  const size_t rows = input_gradient.items();
  for (size_t i = layers_.size(); i-- > 0;) {
    const Layer& layer = layers_[i];
    if (layer.norm) throw std::logic_error("a batch norm has no gradient for its input alone");
    const View gradient = layer.gradient.first(rows);
    if (i + 1 < layers_.size())
      engine_.run(LeakyReluGradient{layer.output.first(rows), leak_, gradient});
    layer.dense.set_input_gradient(gradient,
                                   i == 0 ? input_gradient : layers_[i - 1].gradient.first(rows));
  }
}

}  // namespace mscred
