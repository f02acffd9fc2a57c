#include <gmock/gmock.h>

#include <numeric>

#include "nn/memory_plan.h"
#include "nn/network.h"
#include "nn/nodes/add.h"
#include "nn/nodes/batch_norm.h"
#include "nn/nodes/concat.h"
#include "nn/nodes/conv_lstm.h"
#include "nn/nodes/last_channels.h"
#include "nn/nodes/leaky_relu.h"
#include "nn/nodes/max_pool.h"
#include "nn/nodes/upsample.h"
#include "nn/perceptron.h"
#include "support/backends.h"
#include "support/finite_differences.h"
#include "support/rig.h"

namespace mscred::testing {
namespace {

using nn::ConvNode;
using nn::Graph;
using nn::Phase;
using nn::Tensor;

/// A graph on the reference back end. Its loss is the dot product of its outputs with random
/// values, which are thus their gradients.
class Gradients : public ::testing::Test {
 protected:
  static constexpr size_t kItems = 6;

  /// `slots` is for a second section of two items. Every batch is short of the network's room.
  void check(Graph graph, const std::vector<Tensor>& outputs, bool to_input = true,
             const std::vector<std::int32_t>& slots = {}) {
    const View input = rig.uniform(graph.entries().front().tensor.shape(kItems), -2, 2);
    nn::Network network(rig, std::move(graph), {kItems + 1, 3}, Phase::training);
    const Parameters& parameters = network.parameters();
    rig.upload(rig.download<double>(rig.uniform(parameters.values.shape(), -0.7, 0.7)),
               parameters.values);
    const auto pull = [&](Tensor output) {
      Random random(output.index);
      return uniform_values(random, network.value(output).size(), -1, 1);
    };
    const auto loss = [&] {
      network.load_weights();
      network.forward(0, input, Phase::training);
      if (!slots.empty())
        network.forward(1, rig.index_list(slots).reshaped({2, slots.size() / 2}), Phase::training);
      double sum = 0;
      for (const Tensor& output : outputs) {
        const auto values = rig.download<double>(network.value(output));
        sum = std::inner_product(values.begin(), values.end(), pull(output).begin(), sum);
        rig.upload(pull(output), network.gradient(output));
      }
      return sum;
    };
    loss();
    network.backward();
    const View input_gradient = rig.output(input.shape());
    if (to_input) {
      loss();
      network.backward_to_input(input_gradient);
      EXPECT_TRUE(is_gradient_of(loss, rig, input, input_gradient)) << "input";
    }
    EXPECT_TRUE(is_gradient_of(loss, rig, parameters.values, parameters.gradient)) << "weights";
  }

  /// Two sequences over the frames; `slots` is [steps, 2].
  void check_lstm(const std::vector<std::int32_t>& slots) {
    Graph graph;
    const Tensor gates = graph.add(nn::ConvLstmNode::gates(graph.input(3, 3, 2), "lstm"));
    const Tensor summary =
        graph.add(nn::ConvLstmNode(gates, graph.input(slots.size() / 2), "lstm"));
    check(std::move(graph), {summary}, true, slots);
  }

  Rig rig{make_reference_backend()};
};

TEST_F(Gradients, OfAConvolutionAndItsTransposeMatchFiniteDifferences) {
  for (const std::optional<size_t> padding : {std::optional<size_t>(), {0}, {1}}) {
    Graph graph;
    const Tensor input = graph.input(4, 5, 2);
    const Tensor down = graph.add(ConvNode(input, {"down", 3, 3, 2, padding, Activation::selu}));
    const Tensor up =
        graph.add(ConvNode::transposed(down, input, {"up", 4, 3, 2, padding, Activation::selu}));
    check(std::move(graph), {up});
  }
}

TEST_F(Gradients, OfAnLstmThatSharesFramesMatchFiniteDifferences) {
  check_lstm({0, 1, 1, 2, 2, 3, 3, 5});
}

TEST_F(Gradients, OfAnLstmOfOneStepMatchFiniteDifferences) {
  check_lstm({4, 1});
}

TEST_F(Gradients, OfAPerceptronMatchFiniteDifferences) {
  Graph graph = Perceptron{5, {{7, true}, {2, false}, {4, true}, {3, false}}, 0.2}.graph();
  const Tensor output = graph.entries().back().tensor;
  check(std::move(graph), {output}, false);
}

TEST_F(Gradients, OfBranchesWithSkipsAndTwoOutputsAddUp) {
  Graph graph;
  const Tensor input = graph.input(4, 4, 2);
  Tensor stem = graph.add(ConvNode(input, {.name = "stem", .channels = 3, .kernel = 3}));
  stem = graph.add(nn::LeakyReluNode(graph.add(nn::BatchNormNode(stem, "norm")), 0.1));
  const Tensor first = graph.add(ConvNode(stem, {"first", 2, 3, 2, 1}));
  const Tensor branch = graph.add(ConvNode(stem, {"branch", 3, 2, 1, {}, Activation::selu}));
  const Tensor joined = graph.add(nn::ConcatNode({branch, stem, input}));
  const Tensor second = graph.add(ConvNode(joined, {"second", 1}));
  check(std::move(graph), {first, second}, false);
}

TEST_F(Gradients, OfShortcutsPoolsAndUpsamplingAddUp) {
  Graph graph;
  const Tensor input = graph.input(4, 6, 2);
  Tensor stem = graph.add(ConvNode(input, {"stem", 4, 3, 2, 1}));
  stem = graph.add(nn::BatchNormNode(stem, "norm", {.epsilon = 1e-3, .silu = true}));
  const Tensor half = graph.add(nn::LastChannelsNode(stem, 2));
  const Tensor sum = graph.add(nn::AddNode(graph.add(ConvNode(half, {"inner", 2, 3})), half));
  const Tensor pooled = graph.add(nn::MaxPoolNode(sum, 3));
  const Tensor joined = graph.add(nn::ConcatNode({stem, sum, pooled, half}));
  const Tensor large = graph.add(nn::UpsampleNode(joined));
  const Tensor small = graph.add(nn::ConcatNode({joined, pooled}));
  check(std::move(graph), {large, small}, false);
}

TEST(MemoryPlan, AChainOfAnyLengthTakesThreeBuffersForInference) {
  const Perceptron chain{8, std::vector<Perceptron::Layer>(20, {8, true})};
  const nn::MemoryPlan plan(chain.graph(), std::array{size_t{10}}, Phase::inference);
  EXPECT_THAT(plan.buffers, ::testing::ElementsAre(80, 80, 80));
}

TEST(MemoryPlan, TrainingKeepsOneValueForEachLayerAndReusesGradients) {
  const Perceptron chain{8, std::vector<Perceptron::Layer>(20, {8})};
  const nn::MemoryPlan plan(chain.graph(), std::array{size_t{10}}, Phase::training);
  EXPECT_LE(plan.buffers.size(), 20 + 3);
}

TEST(MemoryPlan, RefusesNodesThatWouldOverwriteWhatOthersNeed) {
  const auto plan = [](Activation activation, bool read_twice) {
    Graph graph;
    const Tensor sums = graph.add(ConvNode(graph.input(2), {"first", 2, 1, 1, {}, activation}));
    if (read_twice) graph.add(ConvNode(sums, {"second", 2}));
    graph.add(nn::LeakyReluNode(sums, 0));
    return nn::MemoryPlan(graph, std::array{size_t{1}}, Phase::training);
  };
  EXPECT_NO_THROW(plan(Activation::none, false));
  EXPECT_THROW(plan(Activation::selu, false), std::logic_error);
  EXPECT_THROW(plan(Activation::none, true), std::logic_error);
}

}  // namespace
}  // namespace mscred::testing
