#pragma once

#include "kernels/operations.h"
#include "nn/node.h"

namespace mscred::nn {

/// Normalises each channel over the batch and its pixels, as PyTorch's BatchNorm does.
class BatchNormNode final : public Node {
 public:
  struct Spec {
    double epsilon = BatchNorm::kUsualEpsilon;
    double momentum = BatchStatistics().momentum;
    bool silu = false;  ///< after it
  };

  BatchNormNode(Tensor input, std::string name) : BatchNormNode(input, std::move(name), Spec()) {}
  BatchNormNode(Tensor input, std::string name, Spec spec)
      : Node({input}, input, {.keeps_inputs = true, .gradient_in_place = true}),
        name_(std::move(name)),
        spec_(spec) {}

  void declare(ParameterLayout& layout) const override {
    layout.add_batch_norm(name_, output.channels);
  }

  void prepare(Engine& engine, const Parameters& parameters, size_t /*batch*/) override {
    scale_ = parameters[name_ + ".weight"];
    shift_ = parameters[name_ + ".bias"];
    running_mean_ = parameters[name_ + ".running_mean"].values;
    running_variance_ = parameters[name_ + ".running_var"].values;
    mean_ = engine.tensor({output.channels});
    variance_ = engine.tensor({output.channels});
  }

  void forward(const Step& step) const override {
    const ConstView input = as_rows(step.inputs[0]);
    const bool training = step.phase == Phase::training;
    const auto measure = [&](double momentum) {
      step.engine.run(
          BatchStatistics{input, mean_, variance_, running_mean_, running_variance_, momentum});
    };
    if (training) measure(spec_.momentum);
    step.engine.run(BatchNorm{input, training ? mean_ : running_mean_,
                              training ? variance_ : running_variance_, scale_.values,
                              shift_.values, as_rows(step.output), spec_.epsilon, spec_.silu});
    if (step.phase == Phase::measuring) measure(1);
  }

  void backward(const Step& step) const override {
    if (!step.with_parameters)
      throw std::logic_error("a batch norm has no gradient for its input alone");
    step.engine.run(BatchNormGradient{
        as_rows(step.inputs[0]), mean_, variance_, scale_.values, as_rows(step.output_gradient),
        scale_.gradient, shift_.gradient, spec_.epsilon, spec_.silu ? shift_.values : View()});
  }

  Value to_onnx(const OnnxExport& onnx, const std::vector<Value>& from) const override {
    std::vector<Value> operands = from;
    for (const char* part : {".weight", ".bias", ".running_mean", ".running_var"})
      operands.push_back(onnx.parameter(name_ + part));
    const Value normalised = onnx.writer.add("BatchNormalization", operands,
                                             {{"epsilon", static_cast<float>(spec_.epsilon)}});
    return spec_.silu ? onnx.writer.silu(normalised) : normalised;
  }

 private:
  template <class Byte>
  BasicView<Byte> as_rows(BasicView<Byte> images) const {
    return images.reshaped({images.size() / output.channels, output.channels});
  }

  std::string name_;
  Spec spec_;
  Parameter scale_;
  Parameter shift_;
  View running_mean_;
  View running_variance_;
  View mean_;  ///< of the last batch in training
  View variance_;
};

}  // namespace mscred::nn
