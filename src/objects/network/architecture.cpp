#include "objects/network/architecture.h"

#include <fmt/format.h>

#include "nn/nodes/add.h"
#include "nn/nodes/batch_norm.h"
#include "nn/nodes/concat.h"
#include "nn/nodes/convolution.h"
#include "nn/nodes/last_channels.h"
#include "nn/nodes/max_pool.h"
#include "nn/nodes/upsample.h"
#include "objects/images/image.h"

namespace mscred::objects {
namespace {

using nn::Tensor;

struct Scale {
  size_t depth;
  size_t most_channels;
};

constexpr std::array<Scale, kVariantNames.size()> kVariantScales{
    {{1, 256}, {1, 512}, {2, 576}, {3, 512}, {3, 640}}};

class YoloBuilder {
 public:
  YoloBuilder(const Architecture& architecture, Norms norms)
      : architecture_(architecture),
        scale_(kVariantScales.at(static_cast<size_t>(architecture.variant))),
        norms_(norms) {}

  YoloGraph build() && {
    const auto width = [&](size_t times) {
      return std::min(times * architecture_.stem_channels(), scale_.most_channels);
    };
    const auto halve = [&](size_t layer, Tensor from, size_t times) {
      return convolve(name(layer), from, width(times), 3, 2);
    };
    const size_t depth = scale_.depth;
    const Tensor p1 = halve(0, graph_.input(architecture_.size, architecture_.size, kColours), 1);
    const Tensor p2 = c2f(2, halve(1, p1, 2), width(2), depth, true);
    const Tensor p3 = c2f(4, halve(3, p2, 4), width(4), 2 * depth, true);
    const Tensor p4 = c2f(6, halve(5, p3, 8), width(8), 2 * depth, true);
    const Tensor p5 = sppf(9, c2f(8, halve(7, p4, 16), width(16), depth, true));

    const auto merge = [&](size_t layer, Tensor moved, Tensor level) {
      return c2f(layer, graph_.add(nn::ConcatNode({moved, level})), level.channels, depth, false);
    };
    const Tensor middle = merge(12, graph_.add(nn::UpsampleNode(p5)), p4);
    const Tensor small = merge(15, graph_.add(nn::UpsampleNode(middle)), p3);
    const Tensor medium = merge(18, halve(16, small, 4), middle);
    const Tensor large = merge(21, halve(19, medium, 8), p5);

    Levels<Tensor> outputs;
    const std::array levels{small, medium, large};
    for (size_t level = 0; level < levels.size(); ++level) {
      outputs.boxes.at(level) = head(fmt::format("model.22.cv2.{}", level), levels.at(level),
                                     std::max(small.channels / 4, kBoxChannels), kBoxChannels);
      outputs.classes.at(level) =
          head(fmt::format("model.22.cv3.{}", level), levels.at(level),
               std::max(small.channels, std::min<size_t>(architecture_.classes, 100)),
               architecture_.classes);
    }
    return {std::move(graph_), outputs};
  }

 private:
  static std::string name(size_t layer) { return fmt::format("model.{}", layer); }

  Tensor convolve(const std::string& layer, Tensor from, size_t channels, size_t kernel,
                  size_t stride = 1) {
    const bool folded = norms_ == Norms::folded;
    const Tensor sums =
        graph_.add(nn::ConvNode(from, {layer + ".conv", channels, kernel, stride, kernel / 2,
                                       folded ? Activation::silu : Activation::none, folded}));
    return folded ? sums
                  : graph_.add(nn::BatchNormNode(sums, layer + ".bn",
                                                 {.epsilon = kNormEpsilon, .silu = true}));
  }

  /// Half of the channels go through a chain of bottlenecks, and all that passes is joined.
  Tensor c2f(size_t layer, Tensor from, size_t channels, size_t bottlenecks, bool shortcuts) {
    std::vector<Tensor> parts{convolve(name(layer) + ".cv1", from, channels, 1)};
    Tensor last = graph_.add(nn::LastChannelsNode(parts[0], channels / 2));
    for (size_t i = 0; i < bottlenecks; ++i) {
      const std::string inner = fmt::format("{}.m.{}", name(layer), i);
      const Tensor change = convolve(
          inner + ".cv2", convolve(inner + ".cv1", last, last.channels, 3), last.channels, 3);
      last = parts.emplace_back(shortcuts ? graph_.add(nn::AddNode(change, last)) : change);
    }
    return convolve(name(layer) + ".cv2", graph_.add(nn::ConcatNode(parts)), channels, 1);
  }

  Tensor sppf(size_t layer, Tensor from) {
    std::vector<Tensor> parts{convolve(name(layer) + ".cv1", from, from.channels / 2, 1)};
    while (parts.size() < 4) parts.push_back(graph_.add(nn::MaxPoolNode(parts.back(), 5)));
    return convolve(name(layer) + ".cv2", graph_.add(nn::ConcatNode(parts)), from.channels, 1);
  }

  Tensor head(const std::string& branch, Tensor from, size_t hidden, size_t outputs) {
    const Tensor features =
        convolve(branch + ".1", convolve(branch + ".0", from, hidden, 3), hidden, 3);
    return graph_.add(nn::ConvNode(features, {branch + ".2", outputs}));
  }

  const Architecture& architecture_;
  Scale scale_;
  Norms norms_;
  nn::Graph graph_;
};

}  // namespace

YoloGraph Architecture::graph(Norms norms) const {
  return YoloBuilder(*this, norms).build();
}

double Architecture::work() const {
  // A weight is used about once for every 300 pixels.
  return static_cast<double>(layout().size() * size * size) / 150;
}

std::vector<float> Architecture::initial_weights(Random random) const {
  const ParameterLayout parameters = layout();
  std::vector<float> weights = parameters.initial_weights(random);
  for (size_t level = 0; level < kStrides.size(); ++level) {
    // As if an image of 640 pixels showed five objects, so that the background does not swamp the
    // first steps.
    const double anchors = std::pow(640.0 / static_cast<double>(kStrides.at(level)), 2);
    std::ranges::fill(tensor_of(weights, parameters, fmt::format("model.22.cv3.{}.2.bias", level)),
                      static_cast<float>(std::log(5 / static_cast<double>(classes) / anchors)));
    // Even distances would make boxes so large that a small object overlaps none enough to count.
    const std::span sides =
        tensor_of(weights, parameters, fmt::format("model.22.cv2.{}.2.bias", level));
    for (size_t i = 0; i < sides.size(); ++i)
      sides[i] = -0.5F * static_cast<float>(i % kDistanceBins);
  }
  return weights;
}

std::vector<float> Architecture::folded(std::span<const float> weights) const {
  const ParameterLayout from = layout(Norms::apart);
  const ParameterLayout to = layout(Norms::folded);
  std::vector<float> result(to.size());
  for (const ParameterSpec& spec : to.specs()) {
    if (from.find(spec.name) != nullptr)
      std::ranges::copy(tensor_of(weights, from, spec.name), &result[spec.offset]);
  }
  for (const std::string& layer : normalised_layers(from)) {
    const auto norm = [&](const char* part) {
      return tensor_of(weights, from, layer + ".bn." + part);
    };
    const std::array parts{norm("weight"), norm("bias"), norm("running_mean"), norm("running_var")};
    const auto& [scale, shift, mean, variance] = parts;
    const std::span filter = tensor_of(result, to, layer + ".conv.weight");
    const std::span bias = tensor_of(result, to, layer + ".conv.bias");
    std::vector<float> factors(bias.size());
    for (size_t i = 0; i < bias.size(); ++i) {
      factors[i] = static_cast<float>(scale[i] / std::sqrt(variance[i] + kNormEpsilon));
      bias[i] = shift[i] - mean[i] * factors[i];
    }
    for (size_t row = 0; row < filter.size(); row += bias.size()) {
      for (size_t i = 0; i < bias.size(); ++i) filter[row + i] *= factors[i];
    }
  }
  return result;
}

std::vector<std::string> normalised_layers(const ParameterLayout& layout) {
  constexpr std::string_view kEnding = ".bn.weight";
  std::vector<std::string> layers;
  for (const ParameterSpec& spec : layout.specs()) {
    if (spec.name.ends_with(kEnding))
      layers.push_back(spec.name.substr(0, spec.name.size() - kEnding.size()));
  }
  return layers;
}

}  // namespace mscred::objects
