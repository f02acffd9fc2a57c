// The operations that need no filter.

#include <gmock/gmock.h>

#include "agreement.h"
#include "support/finite_differences.h"

namespace mscred::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

void expect_agreement_at_awkward_sizes(const std::function<Views(Rig&, size_t)>& scenario) {
  for (const size_t size : kAwkwardSizes) {
    EXPECT_TRUE(agrees_with_reference([&](Rig& rig) { return scenario(rig, size); }))
        << "size " << size;
  }
}

View signatures(Rig& rig, ConstView series, const std::vector<std::int32_t>& ends) {
  const size_t signals = series.shape()[1];
  const View frames = rig.output({ends.size(), signals, signals, kScales});
  rig.run(Signatures{series, rig.index_list(ends), {1, 7, 19}, frames});
  return frames;
}

TEST(Signatures, AgreeWithTheReferenceWhereverTheFramesEnd) {
  // Ends that repeat, jump and go back; then more neighbours than sums slide over at once.
  std::vector<std::int32_t> ends{18, 18, 21, 30, 59, 19};
  for (std::int32_t end = 20; end < 55; ++end) ends.push_back(end);
  expect_agreement_at_awkward_sizes([&](Rig& rig, size_t signals) {
    return Views{signatures(rig, rig.uniform({60, signals}), ends)};
  });
}

TEST(Signatures, AgreeWithTheReferenceOnManySignals) {
  EXPECT_TRUE(agrees_with_reference(
      [](Rig& rig) { return Views{signatures(rig, rig.uniform({22, 131}), {18, 21})}; }));
}

TEST(Signatures, ASpikeLeavesNoTraceOnceItHasPassed) {
  for (const float spike : {1e7F, -1e15F, INFINITY, NAN}) {
    EXPECT_TRUE(agrees_with_reference([&](Rig& rig) {
      const View series = rig.uniform({40, 2});
      rig.upload(std::array{spike, 0.5F}, series.slice(15, 1));
      return Views{signatures(rig, series, {20, 23, 26, 29, 32, 35, 38}).slice(5, 2)};
    })) << spike;
  }
}

TEST(Attention, AgreesWithTheReferenceForwardAndBackward) {
  for (const size_t steps : {1U, 2U, 5U}) {
    expect_agreement_at_awkward_sizes([&](Rig& rig, size_t side) {
      const Shape summary{3, side, side, 2};
      // Likenesses of about 1 keep the softmax away from both a tie and a single winner.
      const View states = rig.normalised(summary.with_items(3 * steps), summary.item_size());
      const Attention op{states, rig.output({3, steps}), rig.output(summary)};
      const View gradient = rig.output(states.shape());
      rig.run(op);
      rig.run(AttentionGradient{states, op.weights, rig.uniform(summary), gradient});
      return Views{op.weights, op.summary, gradient};
    });
  }
}

TEST(Attention, HugeLikenessesDoNotOverflow) {
  EXPECT_TRUE(agrees_with_reference([](Rig& rig) {
    const Attention op{rig.uniform({5, 33, 33, 19}), rig.output({1, 5}),
                       rig.output({1, 33, 33, 19})};
    rig.run(op);
    return Views{op.weights, op.summary};
  }));
}

TEST(SeluGradient, AgreesWithTheReference) {
  expect_agreement_at_awkward_sizes([](Rig& rig, size_t side) {
    const Shape shape{3, side, side, 7};
    const SeluGradient op{rig.uniform(shape, -1.75, 2), rig.uniform(shape)};
    rig.run(op);
    return Views{op.gradient};
  });
}

TEST(LeakyRelu, AgreesWithTheReferenceForwardAndBackward) {
  for (const double leak : {0.0, 0.2}) {
    expect_agreement_at_awkward_sizes([&](Rig& rig, size_t side) {
      const LeakyRelu forward{rig.uniform({9 * side, side}), leak};
      const LeakyReluGradient backward{forward.values, leak, rig.uniform(forward.values.shape())};
      rig.run(forward);
      rig.run(backward);
      return Views{forward.values, backward.gradient};
    });
  }
}

TEST(Gather, AgreesWithTheReferenceWhenRowsRepeatAndJump) {
  std::vector<std::int32_t> slots(259);
  for (size_t i = 0; i < slots.size(); ++i) slots[i] = static_cast<std::int32_t>(i * i % 23);
  expect_agreement_at_awkward_sizes([&](Rig& rig, size_t columns) {
    const Gather op{rig.uniform({23, columns}), rig.index_list(slots),
                    rig.output({slots.size(), columns})};
    rig.run(op);
    return Views{op.to};
  });
}

TEST(ChannelCopy, AgreesWithTheReferenceAndSparesOtherChannels) {
  for (const size_t count : {1U, 4U, 7U, 8U, 16U}) {
    expect_agreement_at_awkward_sizes([&](Rig& rig, size_t side) {
      const ChannelCopy op{rig.uniform({2, side, side, count + 1}), 1,
                           rig.uniform({2, side, side, count + 3}), 2, count};
      ChannelCopy adding = op;
      adding.to = rig.uniform(op.to.shape());
      adding.accumulate = true;
      rig.run(op);
      rig.run(adding);
      return Views{op.to, adding.to};
    });
  }
}

TEST(MaxPool, AgreesWithTheReferenceAlsoAmongTies) {
  for (const Shape shape : {Shape{2, 1, 1, 3}, Shape{3, 7, 4, 5}, Shape{1, 6, 8, 70}}) {
    EXPECT_TRUE(agrees_with_reference([&](Rig& rig) {
      // Its own output is full of ties.
      const MaxPool once{rig.uniform(shape), 1, rig.output(shape)};
      const MaxPool twice{once.output, 2, rig.output(shape)};
      const MaxPoolGradient back{twice.input, 2, twice.output, rig.uniform(shape),
                                 rig.uniform(shape)};
      rig.run(once);
      rig.run(twice);
      rig.run(back);
      return Views{once.output, twice.output, back.input_gradient};
    }));
  }
}

TEST(Upsample, AgreesWithTheReferenceForwardAndBackward) {
  EXPECT_TRUE(agrees_with_reference([](Rig& rig) {
    const Upsample forward{rig.uniform({3, 2, 5, 7}), rig.output({3, 4, 10, 7})};
    const UpsampleGradient back{rig.uniform({3, 4, 10, 7}), rig.uniform({3, 2, 5, 7})};
    rig.run(forward);
    rig.run(back);
    return Views{forward.output, back.input_gradient};
  }));
}

TEST(MovingAverage, AgreesWithTheReference) {
  EXPECT_TRUE(agrees_with_reference([](Rig& rig) {
    const MovingAverage op{rig.uniform({9001}), 0.3, rig.uniform({9001})};
    rig.run(op);
    return Views{op.average};
  }));
}

TEST(SquaredError, AgreesWithTheReferenceWithAndWithoutAGradient) {
  // The larger batch has more items than the sum has pieces.
  for (const size_t batch : {1U, 67U}) {
    std::vector<std::int32_t> slots(batch);
    for (size_t i = 0; i < batch; ++i) slots[i] = static_cast<std::int32_t>((i + 2) % 3);
    expect_agreement_at_awkward_sizes([&](Rig& rig, size_t signals) {
      const Shape shape{batch, signals, signals, kScales};
      const View gradient = rig.output(shape);
      SquaredError op{rig.uniform(shape), rig.uniform(shape.with_items(3)), rig.index_list(slots),
                      0.3, rig.uniform({1})};
      rig.run(op);
      op.gradient = gradient;
      rig.run(op);
      return Views{op.loss, gradient};
    });
  }
}

TEST(FocalLoss, AgreesWithTheReferenceWithAndWithoutAGradient) {
  // At the larger size, a row's chances underflow and overflow unless they are shifted.
  for (const auto& shape : {std::pair(0.0, 3.0), {2.0, 3.0}, {0.0, 200.0}, {2.0, 200.0}}) {
    expect_agreement_at_awkward_sizes([&](Rig& rig, size_t classes) {
      const auto [gamma, size] = shape;
      std::vector<std::int32_t> slots(67);
      for (size_t i = 0; i < slots.size(); ++i) slots[i] = static_cast<std::int32_t>(i % 3);
      const auto last = static_cast<std::int32_t>(classes - 1);
      FocalLoss op{.logits = rig.uniform({slots.size(), classes}, -size, size),
                   .labels = rig.index_list({last, 0, last / 2}),
                   .slots = rig.index_list(slots),
                   .class_weights = rig.uniform({classes}, 0.5, 2),
                   .gamma = gamma,
                   .weight = 0.3,
                   .loss = rig.uniform({1})};
      rig.run(op);
      op.gradient = rig.output(op.logits.shape());
      rig.run(op);
      return Views{op.loss, op.gradient};
    });
  }
}

TEST(FocalLoss, IsLinEtAlsAndHasItsGradient) {
  for (const double gamma : {0.0, 2.0}) {
    Rig rig(make_reference_backend());
    const View logits = rig.holding({2, 3}, {1, 1, 1, 0, 0, 2});
    const FocalLoss op{.logits = logits,
                       .labels = rig.index_list({2, 0}),
                       .slots = rig.index_list({1, 0}),
                       .class_weights = rig.holding({3}, {3, 100, 5}),
                       .gamma = gamma,
                       .weight = 0.5,
                       .loss = rig.output({1}),
                       .gradient = rig.output({2, 3})};
    const auto loss = [&] {
      rig.zero(op.loss);
      rig.run(op);
      return rig.download<double>(op.loss)[0];
    };
    const auto term = [&](double p) { return -std::pow(1 - p, gamma) * std::log(p); };
    EXPECT_NEAR(loss(), 1.5 * term(1.0 / 3) + 2.5 * term(std::exp(2) / (2 + std::exp(2))), 1e-12);
    EXPECT_TRUE(is_gradient_of(loss, rig, logits, op.gradient));
  }
}

TEST(SignStep, FollowsTheSignAsFarAsTheReach) {
  for (const auto& backend : all_backends()) {
    Rig rig(backend);
    const SignStep op{.gradient = rig.holding({2, 3}, {1e-9F, -7, 1, 0, -1, -1}),
                      .origin = rig.holding({2, 3}, {1, 2, 3, 4, 5, 6}),
                      .reach = rig.holding({3}, {1, 2, 0}),
                      .share = 0.5,
                      .values = rig.holding({2, 3}, {1, 2, 3, 4, 3.5, 6})};
    rig.run(op);
    EXPECT_EQ(rig.download<double>(op.values), (std::vector<double>{1.5, 1, 3, 4, 3, 6}))
        << backend->name();
  }
}

TEST(SignStep, AgreesWithTheReference) {
  expect_agreement_at_awkward_sizes([](Rig& rig, size_t columns) {
    const Shape shape{37 * columns, columns};
    const SignStep op{rig.uniform(shape), rig.uniform(shape), rig.uniform({columns}, 0, 1), 0.25,
                      rig.uniform(shape)};
    rig.run(op);
    return Views{op.values};
  });
}

TEST(Ramps, RiseWithinTheirBoundsAndPassGradientsOnlyThere) {
  for (const auto& backend : all_backends()) {
    Rig rig(backend);
    const Ramps op{
        {rig.index_list({0, 2, 3}), rig.holding({3}, {0, 1, 5}), rig.holding({3}, {1, 2, 4}),
         rig.holding({3}, {0, 0, -1}), rig.holding({3}, {1, 1, 1})},
        rig.holding({2, 2}, {0.5, 9, 1.25, 4.875}),
        rig.output({2, 3})};
    rig.run(op);
    EXPECT_EQ(rig.download<double>(op.output), (std::vector<double>{0.5, 0, 1, 1, 0.5, -0.5}))
        << backend->name();
    const RampsGradient back{op.table, op.output, rig.holding({2, 3}, {1, 2, 3, 4, 5, 6}),
                             rig.output({2, 2})};
    rig.run(back);
    EXPECT_EQ(rig.download<double>(back.input_gradient), (std::vector<double>{1, 0, 10, 24}))
        << backend->name();
  }
}

TEST(ResidualScores, AgreeWithTheReference) {
  for (const double count_above : {0.0, 0.3}) {
    expect_agreement_at_awkward_sizes([&](Rig& rig, size_t signals) {
      const ResidualScores op{.frames = rig.uniform({4, signals, signals, kScales}),
                              .slots = rig.index_list({3, 0}),
                              .rebuilt = rig.uniform({2, signals, signals, kScales}),
                              .mean = rig.uniform({signals, signals, kScales}),
                              .deviation = rig.uniform({signals, signals, kScales}, 0.5, 2),
                              .count_above = count_above,
                              .scores = rig.output({2, signals, kScales})};
      rig.run(op);
      return Views{op.scores};
    });
  }
}

// PyTorch vouches for the reference's other operations, but has no counterpart of this one.
TEST(ResidualScores, SumUpEachSignalsRow) {
  Rig rig(make_reference_backend());
  const auto all = [&](float value) {
    return rig.holding({1, 2, 2, kScales}, std::vector(4 * kScales, value));
  };
  // Standardised, the first row holds (1, 2, 0) and (3, 0, 0); the second (0, 0, -2) and zeros.
  ResidualScores op{
      .frames = rig.holding({1, 2, 2, kScales}, {6, 8, 4, 10, 4, 4, 4, 4, 0, 4, 4, 4}),
      .slots = rig.index_list({0}),
      .rebuilt = all(3),
      .mean = all(1),
      .deviation = all(2),
      .scores = rig.output({1, 2, kScales})};
  rig.run(op);
  EXPECT_THAT(rig.download<double>(op.scores), Pointwise(DoubleNear(1e-15), {5, 2, 0, 0, 0, 2}));
  op.count_above = 1;
  rig.run(op);
  EXPECT_THAT(rig.download<double>(op.scores), Pointwise(DoubleNear(0), {1, 1, 0, 0, 0, 1}));
}

TEST(AdamStep, AgreesWithTheReferenceWithDecayAndClipping) {
  for (const AdamStep& settings :
       {AdamStep{.step = 1}, AdamStep{.step = 7, .weight_decay = 0.1},
        AdamStep{.step = 1000, .max_norm = 0.1}, AdamStep{.step = 2, .max_norm = 1e6}}) {
    expect_agreement_at_awkward_sizes([&](Rig& rig, size_t size) {
      const Shape shape{size * size * size};
      AdamStep op = settings;
      op.learning_rate = 0.1;
      op.weights = rig.uniform(shape);
      op.gradient = rig.uniform(shape);
      op.mean = rig.uniform(shape);
      op.mean_square = rig.uniform(shape, 0.01, 1);
      rig.run(op);
      return Views{op.weights, op.mean, op.mean_square};
    });
  }
}

}  // namespace
}  // namespace mscred::testing
