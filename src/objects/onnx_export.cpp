#include "objects/onnx_export.h"

#include <numeric>

#include "objects/images/image.h"
#include "objects/network/heads.h"

namespace mscred::objects {

OnnxGraph onnx_graph(const Model& model) {
  using Value = OnnxGraph::Value;
  const Architecture architecture = model.architecture();
  OnnxGraph graph("objects");
  graph.describe("classes", model.classes);
  const Value images = graph.input(
      {"images", OnnxGraph::Type::float32, {kColours, architecture.size, architecture.size}});
  const YoloGraph yolo = architecture.graph(Norms::folded);
  const std::vector<Value> values =
      yolo.graph.to_onnx(graph, "", architecture.folded(model.weights), {images});
  const auto of_all_levels = [&](const auto& tensors) {
    std::vector<Value> levels;
    levels.reserve(tensors.size());
    for (const nn::Tensor& tensor : tensors)
      levels.push_back(
          graph.reshape(values[tensor.index], {tensor.channels, tensor.height * tensor.width}));
    return graph.add("Concat", levels, {{"axis", size_t{2}}});
  };

  const std::vector<Anchor> anchors = Heads(architecture, 0).anchors();
  const size_t count = anchors.size();
  std::vector<float> strides(count);
  std::vector<float> centres(2 * count);
  for (size_t i = 0; i < count; ++i) {
    strides[i] = static_cast<float>(anchors[i].stride);
    centres[i] = static_cast<float>(anchors[i].x);
    centres[count + i] = static_cast<float>(anchors[i].y);
  }
  std::vector<float> bins(kDistanceBins);
  std::iota(bins.begin(), bins.end(), 0.0F);
  const Value shares = graph.add(
      "Softmax", {graph.reshape(of_all_levels(yolo.outputs.boxes), {4, kDistanceBins, count})},
      {{"axis", size_t{2}}});
  const Value in_strides = graph.reshape(
      graph.add("MatMul", {graph.floats(bins, {1, kDistanceBins}), shares}), {4, count});
  const std::vector<Value> reach =
      graph.split(graph.add("Mul", {in_strides, graph.floats(strides)}), 2);
  const Value shift = graph.add("Mul", {graph.add("Sub", {reach[1], reach[0]}), graph.scalar(0.5)});
  const Value centre = graph.add("Add", {graph.floats(centres, {2, count}), shift});
  const Value extent = graph.add("Add", reach);
  graph.output(
      {"output0", OnnxGraph::Type::float32, {4 + architecture.classes, count}},
      graph.join({centre, extent, graph.add("Sigmoid", {of_all_levels(yolo.outputs.classes)})}));
  return graph;
}

}  // namespace mscred::objects
