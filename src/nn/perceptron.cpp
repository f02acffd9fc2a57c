#include "nn/perceptron.h"

#include <fmt/format.h>

#include "nn/nodes/batch_norm.h"
#include "nn/nodes/convolution.h"
#include "nn/nodes/leaky_relu.h"
#include "nn/nodes/ramps.h"

namespace mscred {

nn::Graph Perceptron::graph() const {
  nn::Graph graph;
  nn::Tensor rows = graph.input(inputs);
  if (!ramps.empty()) rows = graph.add(nn::RampsNode(rows, ramps));
  for (size_t i = 0; i < layers.size(); ++i) {
    const auto [outputs, normalised] = layers[i];
    if (i > 0) rows = graph.add(nn::LeakyReluNode(rows, leak));
    rows = graph.add(nn::ConvNode::dense(
        rows, {.name = fmt::format("dense.{}", i), .channels = outputs, .bias = !normalised}));
    if (normalised) rows = graph.add(nn::BatchNormNode(rows, fmt::format("norm.{}", i)));
  }
  return graph;
}

}  // namespace mscred
