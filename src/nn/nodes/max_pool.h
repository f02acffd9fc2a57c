#pragma once

#include "kernels/operations.h"
#include "nn/node.h"

namespace mscred::nn {

/// Over squares with an odd side, around every pixel.
class MaxPoolNode final : public Node {
 public:
  MaxPoolNode(Tensor input, size_t side)
      : Node({input}, input, {.keeps_inputs = true, .keeps_output = true, .adds_gradients = true}),
        reach_(side / 2) {}

  void forward(const Step& step) const override {
    step.engine.run(MaxPool{step.inputs[0], reach_, step.output});
  }

  void backward(const Step& step) const override {
    const InputGradient& to = step.input_gradients[0];
    if (to.view.empty()) return;
    step.engine.run(MaxPoolGradient{step.inputs[0], reach_, step.output, step.output_gradient,
                                    to.to_add_to(step.engine)});
  }

  Value to_onnx(const OnnxExport& onnx, const std::vector<Value>& from) const override {
    return onnx.writer.add(
        "MaxPool", from, {{"kernel_shape", Sizes(2, 2 * reach_ + 1)}, {"pads", Sizes(4, reach_)}});
  }

 private:
  size_t reach_;
};

}  // namespace mscred::nn
