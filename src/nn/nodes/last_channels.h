#pragma once

#include "kernels/operations.h"
#include "nn/node.h"

namespace mscred::nn {

class LastChannelsNode final : public Node {
 public:
  LastChannelsNode(Tensor input, size_t count)
      : Node({input}, input, {.adds_gradients = true}), first_(input.channels - count) {
    output.channels = count;
  }

  void forward(const Step& step) const override {
    step.engine.run(ChannelCopy{step.inputs[0], first_, step.output, 0, output.channels});
  }

  void backward(const Step& step) const override {
    const InputGradient& to = step.input_gradients[0];
    if (to.view.empty()) return;
    step.engine.run(ChannelCopy{step.output_gradient, 0, to.to_add_to(step.engine), first_,
                                output.channels, true});
  }

  Value to_onnx(const OnnxExport& onnx, const std::vector<Value>& from) const override {
    const auto index = [&](size_t value) { return onnx.writer.indices({value}, {1}); };
    return onnx.writer.add("Slice", {from[0], index(first_), index(inputs[0].channels), index(1)});
  }

 private:
  size_t first_;
};

}  // namespace mscred::nn
