#include <gmock/gmock.h>

#include <atomic>
#include <set>

#include "specimen.h"

namespace mscred::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using ::testing::UnorderedElementsAreArray;

std::vector<size_t> epoch_of(Learner& learner, std::uint64_t seed) {
  learner.objective.draw_batches(Random(seed));
  const auto ends = learner.objective.epoch_windows();
  return {ends.begin(), ends.end()};
}

TEST(Sampling, APaperEpochVisitsEachWindowOnce) {
  const Specimen specimen = Specimen::random({1, 1, {10, 30, 60}, 10, 5}, 3200);
  Learner learner(make_cpu_backend(1), specimen, {.fit_rows = 3009, .batch = 128, .run_length = 8});
  std::vector<size_t> windows;
  for (size_t end = 99; end < 3009; end += 10) windows.push_back(end);
  EXPECT_THAT(epoch_of(learner, 1), UnorderedElementsAreArray(windows));
  EXPECT_NE(epoch_of(learner, 1), epoch_of(learner, 2));
  EXPECT_EQ(learner.objective.steps_per_epoch(), 3);
}

TEST(Sampling, RandomRunsReachEveryWindowThatIsNotHeldOut) {
  const Specimen specimen = Specimen::small(1, 80);
  // The span is 24: room for one window, then for less than a run, then for many runs.
  for (const size_t fit_rows : {24U, 31U, 60U}) {
    Learner learner(make_cpu_backend(1), specimen, {fit_rows, 8, 3, 100});
    const auto ends = epoch_of(learner, 1);
    const std::set different(ends.begin(), ends.end());
    EXPECT_EQ(ends.size(), 800);
    EXPECT_EQ(*different.begin(), 23);
    EXPECT_EQ(*different.rbegin(), fit_rows - 1);
    EXPECT_EQ(different.size(), fit_rows - 23);
  }
}

TEST(Training, SharedFramesGiveTheSameLossAndGradientAsUnshared) {
  const Specimen specimen = Specimen::small(3, 200);
  // Batches of one run, of several pieces with runs cut between them, and of lone windows.
  for (const Sampling& sampling :
       {Sampling{180, 8, 8}, Sampling{180, 37, 5}, Sampling{180, 20, 7, 1}, Sampling{180, 3, 1}}) {
    for (const auto& backend : all_backends()) {
      SCOPED_TRACE(::testing::Message() << backend->name() << ", batch " << sampling.batch);
      Learner learner(backend, specimen, sampling);
      const View loss = learner.engine.zeros({1});
      learner.objective.accumulate(0, loss, {});
      const auto gradient =
          learner.engine.download<double>(learner.objective.parameters().gradient);
      const Pass expected =
          specimen.unshared(backend, learner.objective.epoch_windows().first(sampling.batch));
      EXPECT_LE(relative_error(learner.engine.download<double>(loss), expected.loss),
                network_tolerance(*backend));
      EXPECT_LE(specimen.gradient_error(*backend, gradient, expected.gradient),
                gradient_tolerance(*backend));
    }
  }
}

TEST(Training, TheHeldOutLossIsThatOfTheLaterWindows) {
  const Specimen specimen = Specimen::small(2, 50);
  const auto backend = make_reference_backend();
  Learner learner(backend, specimen, {.fit_rows = 39, .batch = 2, .run_length = 2});
  const double expected = specimen.unshared(backend, std::array<size_t, 3>{39, 43, 47}).loss[0];
  EXPECT_NEAR(learner.objective.held_out_loss({}), expected, 1e-12);
  EXPECT_NEAR(learner.objective.held_out_loss({}), expected, 1e-12) << "the second time";
}

constexpr Sampling kSampling{.fit_rows = 60, .batch = 4, .run_length = 2, .random_batches = 3};
constexpr TrainingPlan kPlan{.epochs = 3, .learning_rate = 0.01, .one_cycle = true, .seed = 5};

TrainingState trained(std::shared_ptr<const Backend> backend, const Specimen& specimen) {
  TrainingState state{.weights = specimen.weights};
  Learner(std::move(backend), specimen, kSampling).train(kPlan, state);
  return state;
}

TEST(Training, LowersTheLossForAnyNumberOfSignals) {
  for (const size_t signals : kAwkwardSizes) {
    const auto losses = trained(make_cpu_backend(2), Specimen::small(signals, 70)).held_out_losses;
    EXPECT_LT(losses.back(), losses.front()) << signals << " signals";
  }
}

TEST(Training, GivesTheSameWeightsOnOneThreadAsOnTwo) {
  const Specimen specimen = Specimen::small(7, 70);
  for (const BackendFactory& make : tuned_backends()) {
    EXPECT_EQ(trained(make(1), specimen).weights, trained(make(2), specimen).weights)
        << make(1)->name();
  }
}

TEST(Training, StopAndResumeEqualsAnUnbrokenRun) {
  const Specimen specimen = Specimen::small(7, 70);
  const auto backend = make_cpu_backend(2);
  std::atomic<bool> stop = false;
  const auto stop_after_an_epoch = [&](const TrainingProgress& now) { stop = now.epoch_finished; };
  Learner first(backend, specimen, kSampling);
  TrainingState state{.weights = specimen.weights};
  EXPECT_THROW(run_training(first.engine, first.objective, kPlan, state, stop_after_an_epoch,
                            StopRequest(stop)),
               Interrupted);
  EXPECT_EQ(state.training_losses.size(), 1);

  Learner(backend, specimen, kSampling).train(kPlan, state);
  const TrainingState whole = trained(backend, specimen);
  EXPECT_EQ(state.weights, whole.weights);
  EXPECT_EQ(state.held_out_losses, whole.held_out_losses);
}

TEST(Training, ANaNInAnyLayerThrows) {
  for (const auto& backend : all_backends()) {
    for (const char* name : {"encoder.1.bias", "lstm.2.hidden.weight", "decoder.3.bias"}) {
      Specimen specimen = Specimen::small(2, 70);
      specimen.weights[specimen.shape.parameter_layout().find(name)->offset] = NAN;
      EXPECT_THAT([&] { trained(backend, specimen); }, ThrowsMessage<Error>(HasSubstr("NaN")))
          << backend->name() << ", " << name;
    }
  }
}

}  // namespace
}  // namespace mscred::testing
