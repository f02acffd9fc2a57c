#include <gmock/gmock.h>

#include <numeric>

#include "nn/attention_conv_lstm.h"
#include "nn/perceptron.h"
#include "support/backends.h"
#include "support/finite_differences.h"
#include "support/rig.h"

namespace mscred::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

/// A layer on the reference back end. Its loss is the dot product of its output with `pull`, which
/// is thus the output's gradient.
class Gradients : public ::testing::Test {
 protected:
  void make_parameters() {
    parameters.values = rig.uniform({parameters.layout.size()}, -0.7, 0.7);
    parameters.gradient = rig.zeros({parameters.layout.size()});
  }

  double dot(ConstView output, const std::vector<double>& pull) const {
    return std::inner_product(pull.begin(), pull.end(), rig.download<double>(output).begin(), 0.0);
  }

  void expect_gradients_of(const std::function<double()>& loss, View input, View input_gradient) {
    EXPECT_TRUE(is_gradient_of(loss, rig, input, input_gradient)) << "input";
    EXPECT_TRUE(is_gradient_of(loss, rig, parameters.values, parameters.gradient)) << "weights";
  }

  void check_convolution(const ConvShape& shape, bool transposed) {
    const View input = rig.uniform(transposed ? shape.output(2) : shape.input(2));
    const View output = rig.output(transposed ? shape.input(2) : shape.output(2));
    parameters.layout = {};
    parameters.layout.add_convolution("layer", shape, output.shape()[3]);
    make_parameters();
    ConvLayer layer(rig, parameters, {"layer", shape, transposed, Activation::selu});
    const View gradient = rig.uniform(output.shape());
    const auto loss = [&, pull = rig.download<double>(gradient)] {
      layer.load_weights();
      layer.forward(input, output);
      return dot(output, pull);
    };
    loss();
    const View input_gradient = rig.output(input.shape());
    layer.backward(input, output, gradient);
    layer.set_input_gradient(gradient, input_gradient);
    expect_gradients_of(loss, input, input_gradient);
  }

  /// Two sequences over six frames; `slots` is [steps, 2].
  void check_lstm(const std::vector<std::int32_t>& slots) {
    const AttentionConvLstm::Spec spec{"layer", 3, 2, slots.size() / 2};
    AttentionConvLstm::declare(spec, parameters.layout);
    make_parameters();
    AttentionConvLstm layer(rig, parameters, spec, {.frames = 6, .windows = 2, .training = true});
    const View input = rig.uniform(spec.gate_shape().input(6), -2, 2);
    const View by_step = rig.index_list(slots).reshaped({spec.steps, 2});
    const View gradient = rig.uniform(spec.gate_shape().input(2));
    const auto loss = [&, pull = rig.download<double>(gradient)] {
      layer.load_weights();
      layer.store_frames(input, 0);
      return dot(layer.forward(by_step), pull);
    };
    loss();
    const View input_gradient = rig.zeros(input.shape());
    layer.backward(by_step, gradient, input, input_gradient);
    expect_gradients_of(loss, input, input_gradient);
  }

  Rig rig{make_reference_backend()};
  Parameters parameters;
};

TEST_F(Gradients, OfAConvolutionMatchFiniteDifferences) {
  check_convolution({4, 5, 2, 3, 3, 2}, false);
  check_convolution({3, 3, 3, 2, 2, 1}, false);
}

TEST_F(Gradients, OfATransposedConvolutionMatchFiniteDifferences) {
  check_convolution({4, 5, 2, 3, 3, 2}, true);
  check_convolution({3, 3, 3, 2, 2, 2}, true);
}

TEST_F(Gradients, OfAnLstmThatSharesFramesMatchFiniteDifferences) {
  check_lstm({0, 1, 1, 2, 2, 3, 3, 5});
}

TEST_F(Gradients, OfAnLstmOfOneStepMatchFiniteDifferences) {
  check_lstm({4, 1});
}

TEST_F(Gradients, OfAPerceptronMatchFiniteDifferences) {
  constexpr size_t kRows = 6;
  const Perceptron::Spec spec{5, {{7, true}, {2, false}, {4, true}, {3, false}}, 0.2};
  Perceptron network(rig, spec, kRows + 1, Phase::training);
  parameters = network.parameters();
  rig.upload(rig.download<double>(rig.uniform(parameters.values.shape())), parameters.values);
  const View input = rig.uniform({kRows, spec.inputs});
  const auto pull = rig.download<double>(rig.uniform({kRows, 3}));
  const auto loss = [&] {
    network.load_weights();
    return dot(network.forward(input, Phase::training), pull);
  };
  loss();
  rig.upload(pull, network.output_gradient(kRows));
  network.backward(input);
  EXPECT_TRUE(is_gradient_of(loss, rig, parameters.values, parameters.gradient));
}

TEST(Parameters, OfABatchNormStartAsTheIdentityWithTheStatisticsLast) {
  ParameterLayout layout;
  layout.add_batch_norm("norm", 3);
  layout.add_dense("dense", 3, 2, true);
  EXPECT_EQ(layout.statistics_size(), 6);
  EXPECT_EQ(layout.find("norm.running_mean")->offset, layout.size() - 6);

  const auto weights = layout.initial_weights(Random(1));
  EXPECT_THAT(to_torch(*layout.find("norm.weight"), weights), Each(1));
  EXPECT_THAT(to_torch(*layout.find("norm.bias"), weights), Each(0));
  EXPECT_THAT(to_torch(*layout.find("norm.running_mean"), weights), Each(0));
  EXPECT_THAT(to_torch(*layout.find("norm.running_var"), weights), Each(1));
}

TEST(Parameters, ComeBackUnchangedFromPyTorchsOrder) {
  ParameterLayout layout;
  layout.add_convolution("first", {5, 5, 2, 7, 3, 1}, 7);
  layout.add_convolution("second", {5, 5, 7, 4, 2, 1}, 0);
  EXPECT_THAT(torch_shape(*layout.find("first.weight")), ElementsAre(7, 2, 3, 3));
  EXPECT_THAT(torch_shape(*layout.find("first.bias")), ElementsAre(7));
  EXPECT_EQ(layout.find("second.bias"), nullptr);

  const auto weights = layout.initial_weights(Random(1));
  std::vector<float> copy(weights.size());
  for (const ParameterSpec& spec : layout.specs()) from_torch(spec, to_torch(spec, weights), copy);
  EXPECT_EQ(copy, weights);
}

TEST(Parameters, StartWithinPyTorchsBound) {
  ParameterLayout layout;
  layout.add_convolution("layer", {5, 5, 25, 40, 2, 1}, 40);
  const auto [least, most] = std::ranges::minmax(layout.initial_weights(Random(1)));
  EXPECT_NEAR(least, -0.1, 1e-3);
  EXPECT_NEAR(most, 0.1, 1e-3);
}

}  // namespace
}  // namespace mscred::testing
