#pragma once

#include "kernels/operations.h"
#include "nn/node.h"

namespace mscred::nn {

/// Doubles the height and the width, by the nearest pixel.
class UpsampleNode final : public Node {
 public:
  explicit UpsampleNode(Tensor input)
      : Node({input}, {0, 2 * input.height, 2 * input.width, input.channels},
             {.adds_gradients = true}) {}

  void forward(const Step& step) const override {
    step.engine.run(Upsample{step.inputs[0], step.output});
  }

  void backward(const Step& step) const override {
    const InputGradient& to = step.input_gradients[0];
    if (!to.view.empty())
      step.engine.run(UpsampleGradient{step.output_gradient, to.to_add_to(step.engine)});
  }

  Value to_onnx(const OnnxExport& onnx, const std::vector<Value>& from) const override {
    const Value scales = onnx.writer.weights("doubling", std::array<float, 4>{1, 1, 2, 2}, {4});
    return onnx.writer.add("Resize", {from[0], "", scales},
                           {{"coordinate_transformation_mode", std::string_view("asymmetric")},
                            {"nearest_mode", std::string_view("floor")}});
  }
};

}  // namespace mscred::nn
