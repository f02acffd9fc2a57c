#pragma once

#include "kernels/engine.h"
#include "nn/onnx_writer.h"
#include "nn/parameters.h"

namespace mscred::nn {

/// In training a batch is normalised by its own statistics, which the running ones then follow.
/// In inference it is normalised by the running ones, so rows do not affect each other.
/// Measuring gives the results of inference, and then makes the batch's statistics the running
/// ones.
enum class Phase : std::uint8_t { training, inference, measuring };

/// A value in a graph: a batch of images, channels last. A row is an image of one pixel.
struct Tensor {
  size_t index = 0;  ///< in its graph
  size_t height = 1;
  size_t width = 1;
  size_t channels = 0;

  Shape shape(size_t batch) const { return {batch, height, width, channels}; }
};

struct InputGradient {
  View view;         ///< absent if nothing wants it
  bool add = false;  ///< Another node has written its share already.

  /// For an operation that can only add.
  View to_add_to(const Engine& engine) const {
    if (!add) engine.zero(view);
    return view;
  }
};

/// One node's memory in a pass.
struct Step {
  const Engine& engine;
  std::span<const ConstView> inputs;
  View output;
  Phase phase = Phase::training;

  // Only backward:
  View output_gradient;  ///< The node may overwrite it.
  std::span<const InputGradient> input_gradients;
  bool with_parameters = true;  ///< Also add to the gradient of the node's parameters.
};

/// A trained network on its way to ONNX, whose images are channels first and rows have two axes.
struct OnnxExport {
  OnnxWriter& writer;
  std::string prefix;
  ParameterLayout layout;
  std::span<const float> values;

  OnnxWriter::Value parameter(const std::string& name) const {
    const ParameterSpec& spec = *layout.find(name);
    return writer.weights(prefix + name, to_torch(spec, values), torch_shape(spec));
  }
};

/// One operation of a graph. Each file in nodes/ has one.
class Node {
 public:
  using Value = OnnxWriter::Value;
  using Sizes = OnnxWriter::Sizes;

  /// What the memory plan must know.
  struct Traits {
    bool keeps_inputs = false;    ///< `backward` reads them
    bool keeps_output = false;    ///< `backward` reads it
    bool adds_gradients = false;  ///< It heeds `InputGradient::add`, so others may read its inputs.
    bool in_place = false;        ///< The output is the memory of its first input,
    bool gradient_in_place = false;  ///< and likewise for their gradients.
  };

  Node(std::vector<Tensor> reads, Tensor result, Traits needs)
      : inputs(std::move(reads)), output(result), traits(needs) {}
  Node(Node&&) = default;
  virtual ~Node() = default;

  virtual void declare(ParameterLayout& /*layout*/) const {}
  /// Takes all the memory that it needs beyond its output, for up to `batch` items.
  virtual void prepare(Engine& /*engine*/, const Parameters& /*parameters*/, size_t /*batch*/) {}
  virtual void load_weights(const Engine& /*engine*/) {}
  virtual void forward(const Step& step) const = 0;
  virtual void backward(const Step& step) const = 0;
  virtual Value to_onnx(const OnnxExport& onnx, const std::vector<Value>& from) const = 0;

  std::vector<Tensor> inputs;
  Tensor output;  ///< The graph sets its index.
  Traits traits;
};

}  // namespace mscred::nn
