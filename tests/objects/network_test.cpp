#include <gmock/gmock.h>

#include "core/lists.h"
#include "kernels/cpu/cpu_backend.h"
#include "objects/inference/finder.h"
#include "objects/network/assignment.h"
#include "objects/network/complete_iou.h"
#include "objects/network/learner.h"
#include "support/numbers.h"

namespace mscred::objects {
namespace {

TEST(Architecture, HasThePublishedNumbersOfWeights) {
  // The published counts, for 80 classes, include the 16 fixed distances.
  const std::array<size_t, 5> published{3'157'200, 11'166'560, 25'902'640, 43'691'520, 68'229'648};
  for (size_t i = 0; i < published.size(); ++i) {
    const ParameterLayout layout = Architecture{static_cast<Variant>(i), 640, 80}.layout();
    EXPECT_EQ(layout.size() - layout.statistics_size() + kDistanceBins, published.at(i));
  }
}

std::vector<double> first_logits(const Heads& heads) {
  return mapped(heads.anchors(),
                [&](const Anchor& anchor) -> double { return heads.sides(0, anchor)[0]; });
}

TEST(Learner, AdaptedWeightsComputeTheSameInTrainingAsTheOldOnesFolded) {
  Model model{.settings = {.size = 64}, .classes = {"ship"}};
  Random random(1);
  const ParameterLayout layout = model.architecture().layout();
  model.weights = model.architecture().initial_weights(random);
  for (const std::string& layer : normalised_layers(layout)) {
    for (float& variance : tensor_of(model.weights, layout, layer + ".bn.running_var"))
      variance = static_cast<float>(random.uniform(0.1, 0.2));
    for (float& mean : tensor_of(model.weights, layout, layer + ".bn.running_mean"))
      mean = static_cast<float>(random.uniform(-0.1, 0.1));
  }
  const std::vector<float> pixels =
      testing::uniform_values(random, size_t{64} * 64 * kColours, 0, 1);
  Finder finder(model, make_cpu_backend(2));
  const std::vector<double> expected = first_logits(finder.apply(pixels));

  Engine engine(make_cpu_backend(2));
  Learner learner(engine, model.architecture(), 1);
  const std::vector<float> adapted = learner.adapted(model.weights, pixels);
  finder.set_weights(adapted);
  EXPECT_LT(testing::relative_error(first_logits(finder.apply(pixels)), expected, 0), 1e-3);
  const std::vector<std::vector<Object>> objects{{{0, {8, 8, 40, 30}}}};
  learner.network().set_weights(adapted);
  EXPECT_GT(learner.learn(pixels, objects, Threads(1)).box, 0);
  // The fine level's norms see enough pixels for their two kinds of variance to be close.
  const auto fine = [](std::vector<double> values) {
    values.resize(64);
    return values;
  };
  const double error =
      testing::relative_error(fine(first_logits(learner.heads())), fine(expected), 0);
  learner.network().set_weights(model.weights);
  learner.learn(pixels, objects, Threads(1));
  EXPECT_LT(error,
            0.5 * testing::relative_error(fine(first_logits(learner.heads())), fine(expected), 0));
}

TEST(CompleteIou, HasTheSlopesOfItsValueWhereTheShapesAreAlike) {
  // The weight of the shapes' term counts as a constant, so elsewhere the two differ by design.
  const Box truth{10, 20, 50, 40};
  for (const Box& guess : {Box{15, 17, 45, 32}, Box{0, 15, 80, 55}, Box{60, 0, 70, 5}}) {
    const CompleteIou overlap(guess, truth);
    constexpr double kStep = 1e-6;
    const std::array edges{&Box::left, &Box::top, &Box::right, &Box::bottom};
    for (size_t side = 0; side < edges.size(); ++side) {
      Box moved = guess;
      moved.*edges.at(side) += side < 2 ? -kStep : kStep;
      EXPECT_NEAR(overlap.slopes.at(side),
                  (CompleteIou(moved, truth).value - overlap.value) / kStep, 1e-6);
    }
  }
}

/// Every anchor guesses a box that reaches one stride to each side.
Heads even_heads() {
  Heads heads({.size = 64, .classes = 2}, 1);
  for (const Anchor& anchor : heads.anchors()) {
    for (size_t side = 0; side < 4; ++side) heads.sides(0, anchor)[side * kDistanceBins + 1] = 30;
  }
  return heads;
}

TEST(Assignment, GivesAnObjectAtMostTenAnchorsAndItsBestTheOverlapAsItsScore) {
  const Heads heads = even_heads();
  const std::vector<Object> objects{{1, {8, 8, 40, 40}}};
  const std::vector<Match> matches = assign_anchors(heads, 0, objects);
  EXPECT_EQ(matches.size(), 10);
  const Match best = std::ranges::max(matches, {}, &Match::score);
  EXPECT_EQ(heads.box(0, *best.anchor).centre_x(), 24);
  EXPECT_NEAR(best.score, 1, 1e-6);
}

TEST(Assignment, ReachesAnObjectBetweenTheAnchors) {
  const std::vector<Object> objects{{0, {12.5, 12.5, 19.5, 19.5}}};
  EXPECT_FALSE(assign_anchors(even_heads(), 0, objects).empty());
}

TEST(DetectionLoss, OfAnEmptyImageIsTheCrossEntropyOfTheBackground) {
  const Heads heads = even_heads();
  Heads gradient = heads;
  const Losses losses =
      detection_loss(heads, std::vector<std::vector<Object>>(1), gradient, Threads(1));
  EXPECT_NEAR(losses.total(), 0.5 * 84 * 2 * std::numbers::ln2, 1e-4);
  EXPECT_EQ(gradient.logits(0, heads.anchors()[83])[1], 0.25F);
  EXPECT_EQ(gradient.sides(0, heads.anchors()[0])[1], 0);
}

}  // namespace
}  // namespace mscred::objects
