#pragma once

#include "nn/node.h"

namespace mscred::nn {

/// A network's declaration, from which its parameters, its passes (network.h), its memory
/// (memory_plan.h) and its ONNX export derive. A tensor that no node reads is an output.
///
/// Each input starts a section with a batch of its own: the nodes up to the next input. A tensor
/// that a later section reads is kept in numbered slots, and its readers see all of them.
class Graph {
 public:
  /// Where the next nodes belong.
  struct Scope {
    Stage stage = Stage::encoder;  ///< in a profile
    size_t block = 0;              ///< Parameters lie in the order of blocks, and then of nodes.
  };

  /// How one tensor is made.
  struct Entry {
    std::unique_ptr<Node> node;  ///< null for an input
    Tensor tensor;
    size_t section = 0;
    Scope scope;
  };

  Tensor input(size_t height, size_t width, size_t channels);
  Tensor input(size_t columns) { return input(1, 1, columns); }
  void set_scope(Scope scope) { scope_ = scope; }

  template <class SomeNode>
  Tensor add(SomeNode node) {
    node.output.index = entries_.size();
    const Tensor tensor = node.output;
    entries_.push_back(
        {std::make_unique<SomeNode>(std::move(node)), tensor, sections_ - 1, scope_});
    return tensor;
  }

  const std::vector<Entry>& entries() const { return entries_; }
  ParameterLayout parameter_layout() const;

  /// Writes the forward pass of `inputs`, one for each section, and returns all its tensors. The
  /// weights' names begin with `prefix`.
  std::vector<Node::Value> to_onnx(OnnxWriter& writer, const std::string& prefix,
                                   std::span<const float> weights,
                                   const std::vector<Node::Value>& inputs) const;

 private:
  std::vector<Entry> entries_;
  size_t sections_ = 0;
  Scope scope_;
};

}  // namespace mscred::nn
