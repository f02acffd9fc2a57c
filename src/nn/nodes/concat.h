#pragma once

#include "kernels/operations.h"
#include "nn/node.h"

namespace mscred::nn {

/// Joins the channels of images of one size.
class ConcatNode final : public Node {
 public:
  explicit ConcatNode(const std::vector<Tensor>& parts)
      : Node(parts, parts.front(), {.adds_gradients = true}) {
    output.channels = 0;
    for (const Tensor& part : parts) output.channels += part.channels;
  }

  void forward(const Step& step) const override {
    for (size_t i = 0, first = 0; i < inputs.size(); first += inputs[i++].channels)
      step.engine.run(ChannelCopy{step.inputs[i], 0, step.output, first, inputs[i].channels});
  }

  void backward(const Step& step) const override {
    for (size_t i = 0, first = 0; i < inputs.size(); first += inputs[i++].channels) {
      const auto [to, add] = step.input_gradients[i];
      if (!to.empty())
        step.engine.run(ChannelCopy{step.output_gradient, first, to, 0, inputs[i].channels, add});
    }
  }

  Value to_onnx(const OnnxExport& onnx, const std::vector<Value>& from) const override {
    return onnx.writer.join(from);
  }
};

}  // namespace mscred::nn
