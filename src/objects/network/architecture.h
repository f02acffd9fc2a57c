#pragma once

#include <array>

#include "nn/graph.h"

namespace mscred::objects {

inline constexpr std::array<const char*, 5> kVariantNames{"n", "s", "m", "l", "x"};
enum class Variant : std::uint8_t { n, s, m, l, x };

/// The pixels between the anchors of each level of the pyramid.
inline constexpr std::array<size_t, 3> kStrides{8, 16, 32};
/// The distance from an anchor to a side of its box is a distribution over so many strides.
inline constexpr size_t kDistanceBins = 16;
inline constexpr size_t kBoxChannels = 4 * kDistanceBins;
inline constexpr double kNormEpsilon = 1e-3;

/// Whether each convolution has a batch norm after it, or that is part of its weights.
enum class Norms : std::uint8_t { apart, folded };

/// The two outputs of each level.
template <class Value>
struct Levels {
  std::array<Value, kStrides.size()> boxes;
  std::array<Value, kStrides.size()> classes;
};

struct YoloGraph {
  nn::Graph graph;
  Levels<nn::Tensor> outputs;
};

/// YOLOv8, with the names under which its weights are commonly exchanged.
struct Architecture {
  Variant variant = Variant::n;
  size_t size = 0;  ///< of its square images
  size_t classes = 0;

  YoloGraph graph(Norms norms) const;
  ParameterLayout layout(Norms norms = Norms::apart) const {
    return graph(norms).graph.parameter_layout();
  }
  /// The channels of its first convolution, which tell the variants apart.
  size_t stem_channels() const { return 16 * (static_cast<size_t>(variant) + 1); }
  /// Floating-point operations for one image, roughly.
  double work() const;

  std::vector<float> initial_weights(Random random) const;
  std::vector<float> folded(std::span<const float> weights) const;
};

/// One tensor of the flat vector.
template <class Weights>
auto tensor_of(Weights& weights, const ParameterLayout& layout, const std::string& name) {
  const ParameterSpec& spec = *layout.find(name);
  return std::span(weights).subspan(spec.offset, spec.shape.size());
}

/// Those of the convolutions that have a norm, without ".conv" or ".bn".
std::vector<std::string> normalised_layers(const ParameterLayout& layout);

}  // namespace mscred::objects
