// The operations on a filter.

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "agreement.h"

namespace mscred::testing {
namespace {

std::string describe(const ConvShape& shape) {
  return fmt::format("{} x {} pixels, {} to {} channels, kernel {}, stride {}, padding {}",
                     shape.height, shape.width, shape.in_channels, shape.out_channels, shape.kernel,
                     shape.stride, shape.padding ? std::to_string(*shape.padding) : "derived");
}

/// The model's kernels and strides. Small images get many channels, as its deep levels do.
std::vector<ConvShape> awkward_shapes() {
  std::vector<ConvShape> shapes;
  for (size_t i = 0; i < kAwkwardSizes.size(); ++i) {
    const size_t side = kAwkwardSizes[i];
    const size_t many = kAwkwardSizes[kAwkwardSizes.size() - 1 - i];
    for (const size_t kernel : {2U, 3U}) {
      shapes.push_back({side, side, 3, many, kernel, 1});
      shapes.push_back({side, side, many, 7, kernel, 2});
    }
  }
  // Whole tiles; then more rows and columns than one block of a weight gradient has.
  shapes.push_back({8, 8, 16, 32, 3, 2});
  shapes.push_back({3, 3, 131, 133, 2, 1});
  // Winograd's method, with each side of tile: whole and overhanging, in one block and in
  // two, and with a short last stretch of channels.
  shapes.push_back({6, 6, 32, 32, 2, 1});
  shapes.push_back({4, 4, 64, 32, 2, 1});
  shapes.push_back({8, 11, 32, 96, 2, 1});
  shapes.push_back({5, 5, 16, 48, 2, 1});
  shapes.push_back({14, 19, 16, 16, 2, 1});
  shapes.push_back({8, 8, 32, 32, 3, 1, 1});
  shapes.push_back({7, 10, 64, 32, 3, 1});
  shapes.push_back({13, 14, 16, 48, 3, 1, 1});
  // With a stride, also overhanging: padded before, after, and on each axis in its own way.
  shapes.push_back({30, 16, 32, 32, 3, 2, 1});
  shapes.push_back({16, 30, 48, 16, 3, 2});
  shapes.push_back({15, 8, 64, 32, 3, 2});
  // So few pixels that the workers share out the columns, of which the last are no whole panel.
  shapes.push_back({2, 3, 5, 75, 1, 1});
  // Up to four columns from whole quads of channels, in each direction.
  shapes.push_back({7, 9, 8, 4, 3, 1});
  shapes.push_back({7, 7, 3, 12, 3, 2});
  shapes.push_back({5, 3, 4, 1, 2, 2});
  // Gradients read in place: by each kind of tile, strided, and in several strips and blocks.
  shapes.push_back({19, 19, 3, 16, 2, 1});
  shapes.push_back({15, 14, 7, 8, 3, 2});
  shapes.push_back({7, 7, 2, 24, 3, 1});
  shapes.push_back({9, 11, 1, 64, 3, 1});
  return shapes;
}

/// Both directions: plain, with bias and each activation, and accumulating.
Scenario convolutions(const ConvShape& shape, size_t batch) {
  return [=](Rig& rig) {
    const Filter& filter = rig.filter(shape);
    Views outputs;
    for (const bool transposed : {false, true}) {
      const View input = rig.uniform(transposed ? shape.output(batch) : shape.input(batch));
      const Shape to = transposed ? shape.input(batch) : shape.output(batch);
      const View bias = rig.uniform({to[3]});
      for (const Convolution& op :
           {Convolution{filter, transposed, input, {}, Activation::none, false, rig.output(to)},
            Convolution{filter, transposed, input, bias, Activation::selu, false, rig.output(to)},
            Convolution{filter, transposed, input, bias, Activation::silu, false, rig.output(to)},
            Convolution{filter, transposed, input, {}, Activation::none, true, rig.uniform(to)}}) {
        rig.run(op);
        outputs.emplace_back(op.output);
      }
    }
    return outputs;
  };
}

Scenario parameter_gradients(const ConvShape& shape, size_t batch) {
  return [=](Rig& rig) {
    const Filter& filter = rig.filter(shape);
    const View output_gradient = rig.normalised(shape.output(batch), batch * shape.out_pixels());
    const View weights = rig.uniform(shape.weights());
    const View bias = rig.uniform({shape.out_channels});
    rig.run(WeightGradient{filter, rig.uniform(shape.input(batch)), output_gradient, weights});
    rig.run(BiasGradient{output_gradient, bias});
    return Views{weights, bias};
  };
}

TEST(Convolution, AgreesWithTheReferenceInBothDirections) {
  for (const ConvShape& shape : awkward_shapes()) {
    EXPECT_TRUE(agrees_with_reference(convolutions(shape, 3))) << describe(shape);
  }
}

TEST(Convolution, ParameterGradientsAgreeWithTheReference) {
  for (const ConvShape& shape : awkward_shapes()) {
    EXPECT_TRUE(agrees_with_reference(parameter_gradients(shape, 3))) << describe(shape);
  }
}

TEST(Convolution, ParameterGradientsOfManyPixelsAreSummedInSlices) {
  EXPECT_TRUE(agrees_with_reference(parameter_gradients({33, 33, 2, 19, 2, 1}, 9)));
  EXPECT_TRUE(agrees_with_reference(parameter_gradients({7, 7, 33, 133, 2, 1}, 11)));
  EXPECT_TRUE(agrees_with_reference(parameter_gradients({4, 4, 32, 32, 2, 1}, 259)));
  EXPECT_TRUE(agrees_with_reference(parameter_gradients({4, 4, 16, 16, 3, 1}, 259)));
  EXPECT_TRUE(agrees_with_reference(parameter_gradients({33, 33, 3, 4, 3, 1}, 9)));
}

TEST(Convolution, AsADenseLayerAgreesWithTheReference) {
  // Several tasks and slices with a short last one; then a single row; then several blocks.
  for (const auto& [shape, rows] :
       {std::pair(ConvShape::dense(33, 24), 517U), std::pair(ConvShape::dense(1, 19), 1U),
        std::pair(ConvShape::dense(24, 152), 7U)}) {
    EXPECT_TRUE(agrees_with_reference(convolutions(shape, rows))) << describe(shape);
    EXPECT_TRUE(agrees_with_reference(parameter_gradients(shape, rows))) << describe(shape);
  }
}

TEST(Convolution, WithGivenPaddingAgreesWithTheReference) {
  // PyTorch's usual strided filter, also by strips; no padding, which leaves pixels unread; a shape
  // that would go by Winograd's tiles; and outputs that read only padding.
  for (const ConvShape& shape : {ConvShape{8, 6, 3, 7, 3, 2, 1}, ConvShape{16, 16, 3, 16, 3, 2, 1},
                                 ConvShape{8, 7, 4, 4, 3, 2, 0}, ConvShape{6, 6, 32, 32, 2, 1, 1},
                                 ConvShape{1, 1, 5, 8, 1, 1, 1}}) {
    EXPECT_TRUE(agrees_with_reference(convolutions(shape, 3))) << describe(shape);
    EXPECT_TRUE(agrees_with_reference(parameter_gradients(shape, 3))) << describe(shape);
  }
}

TEST(Convolution, GivenPaddingLiesOnEverySide) {
  const auto sums_of_ones = [](std::optional<size_t> padding) {
    const ConvShape shape{4, 4, 1, 1, 3, 2, padding};
    Rig rig(make_reference_backend());
    const auto filter = rig.make_filter(shape);
    rig.load_filter(rig.holding(shape.weights(), std::vector<float>(9, 1)), *filter);
    const View output = rig.output(shape.output(1));
    rig.run(Convolution{.filter = *filter,
                        .input = rig.holding(shape.input(1), std::vector<float>(16, 1)),
                        .output = output});
    return rig.download<double>(output);
  };
  EXPECT_EQ(sums_of_ones(1), (std::vector<double>{4, 6, 6, 9}));
  EXPECT_EQ(sums_of_ones(0), (std::vector<double>{9}));
  EXPECT_EQ(sums_of_ones(std::nullopt), (std::vector<double>{9, 6, 6, 4}));
}

RC_GTEST_PROP(Convolution, AnyShapeAgreesWithTheReference, ()) {
  const auto up_to = [](size_t most) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<size_t>(1, most + 1));
  };
  ConvShape shape{up_to(9), up_to(9), up_to(20), up_to(20), up_to(4), up_to(3)};
  if (up_to(2) == 1) shape.padding = shape.kernel / 2;
  const size_t batch = up_to(3);
  RC_LOG() << describe(shape) << ", batch " << batch;
  RC_ASSERT(static_cast<bool>(agrees_with_reference(convolutions(shape, batch))));
  RC_ASSERT(static_cast<bool>(agrees_with_reference(parameter_gradients(shape, batch))));
}

TEST(Convolution, NewWeightsReplaceTheOld) {
  EXPECT_TRUE(agrees_with_reference([](Rig& rig) {
    const ConvShape shape{2, 2, 7, 19, 2, 1};
    const auto filter = rig.make_filter(shape);
    rig.load_filter(rig.output(shape.weights()), *filter);
    rig.load_filter(rig.normalised(shape.weights(), 4 * shape.out_channels), *filter);
    const View there = rig.output(shape.output(1));
    const View back = rig.output(shape.input(1));
    rig.run(Convolution{.filter = *filter, .input = rig.uniform(back.shape()), .output = there});
    rig.run(Convolution{.filter = *filter, .transposed = true, .input = there, .output = back});
    return Views{there, back};
  }));
}

TEST(Convolution, SeluStaysFlatForHugeNegativeInputs) {
  EXPECT_TRUE(agrees_with_reference([](Rig& rig) {
    const ConvShape shape{1, 1, 1, 7, 1, 1};
    const View output = rig.output(shape.output(1));
    rig.run(Convolution{.filter = rig.filter(shape),
                        .input = rig.uniform(shape.input(1)),
                        .bias = rig.holding({7}, {-20, -90, -200, -1e4, -1e7, -1e15F, -3e38F}),
                        .activation = Activation::selu,
                        .output = output});
    return Views{output};
  }));
}

/// Two steps forward and back as in training, then the second again in place as in scoring.
Scenario lstm_steps(const ConvShape& shape, const std::function<View(Rig&, Shape)>& make_gates) {
  return [=](Rig& rig) {
    const Filter& filter = rig.filter(shape);
    const Shape state = shape.input(3);
    const View frame_gates = make_gates(rig, shape.output(5));
    const auto step = [&](View slots, View hidden, View cell) {
      const LstmStep op{filter,
                        frame_gates,
                        slots,
                        hidden,
                        cell,
                        rig.output(state),
                        rig.output(state),
                        rig.output(shape.output(3))};
      rig.run(op);
      return op;
    };
    const LstmStep first = step(rig.index_list({4, 0, 2}), {}, {});
    const LstmStep second = step(rig.index_list({0, 1, 3}), first.hidden, first.cell);

    const View cell_gradient = rig.uniform(state);
    const View frame_gates_gradient = rig.uniform(frame_gates.shape());
    for (const LstmStep& op : {second, first}) {
      rig.run(LstmStepGradient{op.slots, op.previous_cell, op.cell, rig.uniform(state),
                               cell_gradient, op.gates, frame_gates_gradient});
    }

    const View hidden = rig.output(state);
    rig.run(
        LstmStep{filter, frame_gates, second.slots, first.hidden, first.cell, hidden, first.cell});
    return Views{first.hidden, first.cell,    first.gates,          second.hidden, second.cell,
                 second.gates, cell_gradient, frame_gates_gradient, hidden};
  };
}

TEST(LstmStep, AgreesWithTheReferenceForwardAndBackward) {
  const auto gates = [](Rig& rig, Shape shape) { return rig.uniform(shape, -3, 3); };
  // Channels choose the vector: each of 16, 8, 4 and 1 lanes is met, and 4 on an odd pixel.
  // Multiples of 16 go by Winograd's tiles, of each side.
  for (const auto& [side, channels] : std::vector<std::pair<size_t, size_t>>{{1, 33},
                                                                             {2, 19},
                                                                             {2, 32},
                                                                             {3, 12},
                                                                             {3, 32},
                                                                             {4, 64},
                                                                             {7, 7},
                                                                             {7, 8},
                                                                             {8, 32},
                                                                             {10, 16},
                                                                             {19, 2},
                                                                             {19, 4},
                                                                             {33, 1}}) {
    const ConvShape shape{side, side, channels, 4 * channels, 2, 1};
    EXPECT_TRUE(agrees_with_reference(lstm_steps(shape, gates))) << describe(shape);
  }
}

TEST(LstmStep, HugeInputsNeverFlipAGate) {
  const auto gates = [](Rig& rig, Shape shape) {
    constexpr std::array kHuge{20.0F, 45.0F, 89.0F, 200.0F, 1e4F, 1e7F, 1e15F, 3e38F, INFINITY};
    Random random(2);
    std::vector<float> values(shape.size());
    for (float& value : values) {
      value = kHuge[random.below(kHuge.size())];
      if (random.below(2) == 0) value = -value;
    }
    return rig.holding(shape, values);
  };
  EXPECT_TRUE(agrees_with_reference(lstm_steps({2, 2, 7, 28, 2, 1}, gates)));
  EXPECT_TRUE(agrees_with_reference(lstm_steps({2, 2, 16, 64, 2, 1}, gates)));
}

}  // namespace
}  // namespace mscred::testing
