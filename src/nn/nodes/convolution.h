#pragma once

#include <utility>

#include "kernels/operations.h"
#include "nn/node.h"

namespace mscred::nn {

/// A convolution, its transpose, or a dense layer, with `name`.weight and `name`.bias.
class ConvNode final : public Node {
 public:
  struct Spec {
    std::string name;
    size_t channels = 0;  ///< of the output
    size_t kernel = 1;
    size_t stride = 1;
    std::optional<size_t> padding;  ///< as in `ConvShape`
    Activation activation = Activation::none;
    bool bias = true;
  };

  ConvNode(Tensor input, Spec spec)
      : Node({input}, {},
             {.keeps_inputs = true,
              .keeps_output = spec.activation == Activation::selu,
              .adds_gradients = true}),
        spec_(std::move(spec)),
        shape_{input.height, input.width,  input.channels, spec_.channels,
               spec_.kernel, spec_.stride, spec_.padding} {
    output = {0, shape_.out_height(), shape_.out_width(), spec_.channels};
  }

  /// Back to the height and the width of `like`, from which a convolution would give the input's.
  static ConvNode transposed(Tensor input, Tensor like, Spec spec) {
    like.channels = std::exchange(spec.channels, input.channels);
    ConvNode node(like, std::move(spec));
    node.inputs = {input};
    node.output = like;
    node.kind_ = Kind::transposed;
    return node;
  }

  /// For rows. As a convolution of one pixel, it has every back end's fastest product.
  static ConvNode dense(Tensor input, Spec spec) {
    ConvNode node(input, std::move(spec));
    node.kind_ = Kind::dense;
    return node;
  }

  const Filter& filter() const { return *filter_; }

  void declare(ParameterLayout& layout) const override {
    if (kind_ == Kind::dense) {
      layout.add_dense(spec_.name, shape_.in_channels, shape_.out_channels, spec_.bias);
    } else {
      layout.add_convolution(spec_.name, shape_, spec_.bias ? output.channels : 0);
    }
  }

  void prepare(Engine& engine, const Parameters& parameters, size_t /*batch*/) override {
    filter_ = engine.make_filter(shape_);
    weights_ = parameters[spec_.name + ".weight"];
    bias_ = parameters[spec_.name + ".bias"];
  }

  void load_weights(const Engine& engine) override {
    engine.load_filter(weights_.values, *filter_);
  }

  void forward(const Step& step) const override {
    step.engine.run(Convolution{.filter = *filter_,
                                .transposed = kind_ == Kind::transposed,
                                .input = step.inputs[0],
                                .bias = bias_.values,
                                .activation = spec_.activation,
                                .output = step.output});
  }

  void backward(const Step& step) const override {
    const View gradient = step.output_gradient;
    if (spec_.activation == Activation::silu)
      throw std::logic_error(
          "SiLU's output does not tell its slope. In training, a norm applies it");
    if (spec_.activation == Activation::selu) step.engine.run(SeluGradient{step.output, gradient});
    if (step.with_parameters) add_parameter_gradients(step.engine, step.inputs[0], gradient);
    pass_gradient(step.engine, gradient, step.input_gradients[0]);
  }

  /// The two halves of `backward`. `gradient` is that of the output before its activation.
  void add_parameter_gradients(const Engine& engine, ConstView input, ConstView gradient) const {
    if (spec_.bias) engine.run(BiasGradient{gradient, bias_.gradient});
    if (kind_ == Kind::transposed) std::swap(input, gradient);
    engine.run(WeightGradient{*filter_, input, gradient, weights_.gradient});
  }

  void pass_gradient(const Engine& engine, ConstView gradient, const InputGradient& to) const {
    if (to.view.empty()) return;
    engine.run(Convolution{.filter = *filter_,
                           .transposed = kind_ != Kind::transposed,
                           .input = gradient,
                           .accumulate = to.add,
                           .output = to.view});
  }

  Value to_onnx(const OnnxExport& onnx, const std::vector<Value>& from) const override {
    std::vector<Value> operands{from[0], onnx.parameter(spec_.name + ".weight")};
    if (spec_.bias) operands.push_back(onnx.parameter(spec_.name + ".bias"));
    const Value sums = kind_ == Kind::dense
                           ? onnx.writer.add("Gemm", operands, {{"transB", size_t{1}}})
                           : onnx.writer.add(kind_ == Kind::transposed ? "ConvTranspose" : "Conv",
                                             operands, geometry());
    if (spec_.activation == Activation::silu) return onnx.writer.silu(sums);
    return spec_.activation == Activation::selu ? onnx.writer.add("Selu", {sums}) : sums;
  }

 private:
  enum class Kind : std::uint8_t { plain, transposed, dense };

  std::vector<OnnxWriter::Attribute> geometry() const {
    Sizes pads(4);
    Sizes unread(2);  // the last rows and columns, where no output reaches them
    for (const size_t axis : {0U, 1U}) {
      const size_t size = axis == 0 ? shape_.height : shape_.width;
      const size_t covered = (shape_.out_size(size) - 1) * shape_.stride + shape_.kernel;
      pads[axis] = shape_.padding_before(size);
      const size_t end = pads[axis] + size;
      (covered > end ? pads[axis + 2] : unread[axis]) =
          std::max(covered, end) - std::min(covered, end);
    }
    std::vector<OnnxWriter::Attribute> all{{"kernel_shape", Sizes(2, shape_.kernel)},
                                           {"strides", Sizes(2, shape_.stride)},
                                           {"pads", pads}};
    if (kind_ == Kind::transposed && unread != Sizes(2)) all.push_back({"output_padding", unread});
    return all;
  }

  Spec spec_;
  ConvShape shape_;  ///< When transposed, the node maps this shape's output to its input.
  Kind kind_ = Kind::plain;
  std::unique_ptr<Filter> filter_;
  Parameter weights_;
  Parameter bias_;
};

}  // namespace mscred::nn
