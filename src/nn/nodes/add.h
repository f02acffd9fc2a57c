#pragma once

#include "kernels/operations.h"
#include "nn/node.h"

namespace mscred::nn {

/// Adds a shortcut to a tensor that nothing else reads.
class AddNode final : public Node {
 public:
  AddNode(Tensor sum, Tensor shortcut)
      : Node({sum, shortcut}, sum,
             {.adds_gradients = true, .in_place = true, .gradient_in_place = true}) {}

  void forward(const Step& step) const override {
    step.engine.run(ChannelCopy{step.inputs[1], 0, step.output, 0, output.channels, true});
  }

  void backward(const Step& step) const override {
    const auto [to, add] = step.input_gradients[1];
    if (!to.empty())
      step.engine.run(ChannelCopy{step.output_gradient, 0, to, 0, output.channels, add});
  }

  Value to_onnx(const OnnxExport& onnx, const std::vector<Value>& from) const override {
    return onnx.writer.add("Add", from);
  }
};

}  // namespace mscred::nn
