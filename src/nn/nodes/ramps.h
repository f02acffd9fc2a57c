#pragma once

#include <numeric>

#include "core/lists.h"
#include "kernels/operations.h"
#include "nn/perceptron.h"

namespace mscred::nn {

/// A fixed, piecewise-linear encoding of rows. The ramps must be in the order of their columns.
class RampsNode final : public Node {
 public:
  RampsNode(Tensor input, std::vector<Ramp> ramps)
      : Node({input}, {.channels = ramps.size()}, {.keeps_output = true}),
        ramps_(std::move(ramps)) {}

  void prepare(Engine& engine, const Parameters& /*parameters*/, size_t /*batch*/) override {
    std::vector<std::int32_t> starts(inputs[0].channels + 1);
    for (const Ramp& ramp : ramps_) ++starts.at(ramp.column + 1);
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    const View places = engine.indices({starts.size()});
    engine.upload(starts, places);
    const auto each = [&](float Ramp::* field) {
      const View values = engine.tensor({ramps_.size()});
      engine.upload(mapped(ramps_, field), values);
      return values;
    };
    table_ = {places, each(&Ramp::centre), each(&Ramp::slope), each(&Ramp::low), each(&Ramp::high)};
  }

  void forward(const Step& step) const override {
    step.engine.run(Ramps{table_, step.inputs[0], step.output});
  }

  void backward(const Step& step) const override {
    if (const View to = step.input_gradients[0].view; !to.empty())
      step.engine.run(RampsGradient{table_, step.output, step.output_gradient, to});
  }

  Value to_onnx(const OnnxExport& onnx, const std::vector<Value>& from) const override {
    OnnxWriter& writer = onnx.writer;
    const Sizes shape{ramps_.size()};
    const auto apply = [&](const char* operation, const Value& value, float Ramp::* field) {
      return writer.add(operation, {value, writer.weights(onnx.prefix + "ramps." + operation,
                                                          mapped(ramps_, field), shape)});
    };
    const Value spread =
        writer.gather(from[0], writer.indices(mapped(ramps_, &Ramp::column), shape), 1);
    const Value line = apply("Mul", apply("Sub", spread, &Ramp::centre), &Ramp::slope);
    return apply("Min", apply("Max", line, &Ramp::low), &Ramp::high);
  }

 private:
  std::vector<Ramp> ramps_;
  Ramps::Table table_;
};

}  // namespace mscred::nn
