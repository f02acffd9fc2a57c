#include "export/onnx_networks.h"

namespace mscred {
namespace {

using Value = OnnxGraph::Value;
using Sizes = OnnxGraph::Sizes;

/// A network's tensors, under their names in the model file. ONNX lays them out as PyTorch does.
struct Weights {
  OnnxGraph& graph;
  std::string prefix;
  ParameterLayout layout;
  std::span<const float> values;

  Value named(const std::string& name) const {
    const ParameterSpec& spec = *layout.find(name);
    return graph.weights(prefix + name, to_torch(spec, values), torch_shape(spec));
  }

  /// The inputs of a Gemm or a Conv.
  std::vector<Value> operands(const Value& input, const std::string& layer) const {
    std::vector<Value> all{input, named(layer + ".weight")};
    if (layout.find(layer + ".bias") != nullptr) all.push_back(named(layer + ".bias"));
    return all;
  }
};

Value convolve(const Weights& weights, const ConvLayer::Spec& spec, const Value& images) {
  const ConvShape& shape = spec.shape;
  const size_t padding = (shape.out_height() - 1) * shape.stride + shape.kernel - shape.height;
  const size_t before = padding / 2;
  const Value sums = weights.graph.add(
      spec.transposed ? "ConvTranspose" : "Conv", weights.operands(images, spec.name),
      {{"kernel_shape", Sizes{shape.kernel, shape.kernel}},
       {"strides", Sizes{shape.stride, shape.stride}},
       {"pads", Sizes{before, before, padding - before, padding - before}}});
  return spec.activation == Activation::selu ? weights.graph.add("Selu", {sums}) : sums;
}

/// One scale of every frame: [batch * steps, 1, signals, signals].
Value signatures(OnnxGraph& graph, const MscredShape& shape, size_t length, const Value& windows) {
  Sizes rows;
  for (size_t step = 0; step < shape.steps; ++step) {
    const size_t end = shape.frame_end(shape.span() - 1, step);
    for (size_t row = end + 1 - length; row <= end; ++row) rows.push_back(row);
  }
  const Value segments =
      graph.reshape(graph.gather(windows, graph.indices(rows), 1), {1, length, shape.signals});
  const Value transposed = graph.add("Transpose", {segments}, {{"perm", Sizes{0, 1, 3, 2}}});
  return graph.add("Div", {graph.add("MatMul", {transposed, segments}),
                           graph.scalar(static_cast<double>(length))});
}

/// The ConvLSTM's state after each step, flat: [batch, 1, channels * side * side].
std::vector<Value> lstm_states(const Weights& weights, const AttentionConvLstm::Spec& spec,
                               const Value& features) {
  OnnxGraph& graph = weights.graph;
  const ConvShape shape = spec.gate_shape();
  const Value frame_gates =
      graph.reshape(convolve(weights, {spec.name + ".input", shape}, features),
                    {spec.steps, shape.out_channels, shape.height, shape.width});
  const auto gated = [&](const Value& gate, const Value& value) {
    return graph.add("Mul", {graph.add("Sigmoid", {gate}), value});
  };
  std::vector<Value> states;
  Value hidden;
  Value cell;
  for (size_t step = 0; step < spec.steps; ++step) {
    Value sums = graph.gather(frame_gates, graph.indices({step}, {}), 1);
    if (step > 0)
      sums = graph.add("Add", {sums, convolve(weights, {spec.name + ".hidden", shape}, hidden)});
    const std::vector<Value> gates = graph.split(sums, 4);  // input, candidate, forget, output
    const Value admitted = gated(gates[0], graph.add("Tanh", {gates[1]}));
    cell = step == 0 ? admitted
                     : graph.add("Add", {gated(graph.add("Add", {gates[2], graph.scalar(1)}), cell),
                                         admitted});
    hidden = gated(gates[3], graph.add("Tanh", {cell}));
    states.push_back(graph.reshape(hidden, {1, shape.input(1).size()}));
  }
  return states;
}

Value attend(OnnxGraph& graph, const ConvShape& shape, const std::vector<Value>& states) {
  const Value stacked = graph.join(states);
  const Value products = graph.add(
      "MatMul", {states.back(), graph.add("Transpose", {stacked}, {{"perm", Sizes{0, 2, 1}}})});
  const Value likeness =
      graph.add("Div", {products, graph.scalar(static_cast<double>(states.size()))});
  return graph.reshape(graph.add("MatMul", {graph.add("Softmax", {likeness}), stacked}),
                       {shape.in_channels, shape.height, shape.width});
}

}  // namespace

Value add_perceptron(OnnxGraph& graph, const std::string& prefix, const Perceptron::Spec& spec,
                     std::span<const float> weights, Value rows) {
  const Weights tensors{graph, prefix, spec.parameter_layout(), weights};
  for (size_t layer = 0; layer < spec.layers.size(); ++layer) {
    if (layer > 0)
      rows = graph.add("LeakyRelu", {rows}, {{"alpha", static_cast<float>(spec.leak)}});
    rows = graph.add("Gemm", tensors.operands(rows, "dense." + std::to_string(layer)),
                     {{"transB", size_t{1}}});
    if (!spec.layers[layer].normalised) continue;
    std::vector<Value> operands{rows};
    for (const char* part : {".weight", ".bias", ".running_mean", ".running_var"})
      operands.push_back(tensors.named("norm." + std::to_string(layer) + part));
    rows = graph.add("BatchNormalization", operands,
                     {{"epsilon", static_cast<float>(BatchNorm::kEpsilon)}});
  }
  return rows;
}

Value add_mscred_residuals(OnnxGraph& graph, const MscredShape& shape,
                           std::span<const float> weights, const Value& windows) {
  const Weights tensors{graph, "mscred.", shape.parameter_layout(), weights};
  std::vector<Value> scales;
  scales.reserve(kScales);
  for (const size_t length : shape.windows)
    scales.push_back(signatures(graph, shape, length, windows));

  std::vector<Value> summaries;
  Value images = graph.join(scales);
  for (size_t level = 0; level < MscredShape::kLevels; ++level) {
    const AttentionConvLstm::Spec lstm = shape.lstm(level);
    images = convolve(tensors, shape.encoder(level), images);
    summaries.push_back(attend(graph, lstm.gate_shape(), lstm_states(tensors, lstm, images)));
  }
  images = summaries.back();
  for (size_t level = MscredShape::kLevels; level-- > 0;) {
    images = convolve(tensors, shape.decoder(level), images);
    if (level > 0) images = graph.join({images, summaries[level - 1]});
  }

  const Value shortest = graph.reshape(scales[0], {shape.steps, shape.signals, shape.signals});
  return graph.add("Sub", {graph.gather(shortest, graph.indices({shape.steps - 1}, {}), 1),
                           graph.gather(images, graph.indices({0}, {}), 1)});
}

}  // namespace mscred
