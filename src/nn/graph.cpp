#include "nn/graph.h"

#include <map>

namespace mscred::nn {

Tensor Graph::input(size_t height, size_t width, size_t channels) {
  entries_.push_back({nullptr, {entries_.size(), height, width, channels}, sections_++, scope_});
  return entries_.back().tensor;
}

ParameterLayout Graph::parameter_layout() const {
  std::multimap<size_t, const Node*> by_block;
  for (const Entry& entry : entries_) {
    if (entry.node) by_block.emplace(entry.scope.block, entry.node.get());
  }
  ParameterLayout layout;
  for (const auto& [block, node] : by_block) node->declare(layout);
  return layout;
}

std::vector<Node::Value> Graph::to_onnx(OnnxWriter& writer, const std::string& prefix,
                                        std::span<const float> weights,
                                        const std::vector<Node::Value>& inputs) const {
  const OnnxExport onnx{writer, prefix, parameter_layout(), weights};
  std::vector<Node::Value> values;
  for (const Entry& entry : entries_) {
    if (!entry.node) {
      values.push_back(inputs.at(entry.section));
      continue;
    }
    std::vector<Node::Value> from;
    from.reserve(entry.node->inputs.size());
    for (const Tensor& input : entry.node->inputs) from.push_back(values[input.index]);
    values.push_back(entry.node->to_onnx(onnx, from));
  }
  return values;
}

}  // namespace mscred::nn
