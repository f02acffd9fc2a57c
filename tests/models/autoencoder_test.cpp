#include <gmock/gmock.h>

#include <atomic>
#include <numeric>
#include <set>

#include "autoencoder_specimen.h"

namespace mscred::testing {
namespace {

using ::testing::ElementsAre;

constexpr TrainingPlan kAdamW{.epochs = 2, .learning_rate = 0.01, .weight_decay = 0.1, .seed = 5};

std::vector<std::int32_t> rows_of_an_epoch(AutoencoderObjective& objective, std::uint64_t seed) {
  objective.draw_batches(Random(seed));
  std::vector<std::int32_t> rows;
  for (size_t step = 0; step < objective.steps_per_epoch(); ++step) {
    const auto batch = objective.batch_rows(step);
    rows.insert(rows.end(), batch.begin(), batch.end());
  }
  return rows;
}

TEST(RowSampling, AnEpochVisitsEachRowOnceInEvenBatches) {
  Engine engine(make_cpu_backend(1));
  AutoencoderObjective objective(engine, {1}, std::vector<float>(20), {.fit_rows = 17, .batch = 8});
  std::vector<std::int32_t> all(17);
  std::iota(all.begin(), all.end(), 0);
  EXPECT_THAT(rows_of_an_epoch(objective, 1), ::testing::UnorderedElementsAreArray(all));
  EXPECT_NE(rows_of_an_epoch(objective, 1), rows_of_an_epoch(objective, 2));
  const auto size = [&](size_t step) { return objective.batch_rows(step).size(); };
  EXPECT_THAT((std::array{size(0), size(1), size(2)}), ElementsAre(6, 6, 5));
}

TEST(RowSampling, RandomBatchesReachEveryRowThatIsNotHeldOut) {
  Engine engine(make_cpu_backend(1));
  AutoencoderObjective objective(engine, {1}, std::vector<float>(9), {4, 2048, 30});
  const auto rows = rows_of_an_epoch(objective, 1);
  EXPECT_EQ(objective.steps_per_epoch(), 30);
  EXPECT_EQ(rows.size(), 4 * 30);
  EXPECT_THAT(std::set(rows.begin(), rows.end()), ElementsAre(0, 1, 2, 3));
}

TEST(Autoencoder, Of32SignalsIs32To24To8AndBack) {
  const ParameterLayout layout = AutoencoderShape{32}.parameter_layout();
  EXPECT_THAT(torch_shape(*layout.find("dense.0.weight")), ElementsAre(24, 32));
  EXPECT_THAT(torch_shape(*layout.find("dense.1.weight")), ElementsAre(8, 24));
  EXPECT_THAT(torch_shape(*layout.find("dense.2.weight")), ElementsAre(24, 8));
  EXPECT_THAT(torch_shape(*layout.find("dense.3.weight")), ElementsAre(32, 24));
}

TEST(Autoencoder, AgreesWithTheReferenceForAnyNumberOfSignals) {
  for (const size_t inputs : kAwkwardSizes) {
    const RowSpecimen specimen = RowSpecimen::related(inputs, 51);
    const auto rebuilt = specimen.rebuilt(make_reference_backend());
    const auto gradient = specimen.gradient(make_reference_backend(), 50);
    for (const BackendFactory& make : tuned_backends()) {
      const auto backend = make(2);
      SCOPED_TRACE(::testing::Message() << backend->name() << ", " << inputs << " signals");
      EXPECT_LE(relative_error(specimen.rebuilt(backend), rebuilt), network_tolerance(*backend));
      EXPECT_LE(relative_error(specimen.gradient(backend, 50), gradient),
                gradient_tolerance(*backend));
    }
  }
}

TEST(Autoencoder, LearnsToRebuildRowsThatItHasNotSeen) {
  // Rebuilding every value as 0 would lose about 0.2, and the noise alone 0.003.
  for (const size_t inputs : {1U, 2U, 7U, 19U, 33U, 1000U}) {
    const TrainingPlan plan{
        .epochs = 1, .learning_rate = inputs < 1000 ? 0.02 : 0.002, .one_cycle = true};
    const TrainingState state =
        RowSpecimen::related(inputs, 300)
            .trained(make_cpu_backend(2), {250, 32, inputs < 1000 ? 150U : 40U}, plan);
    EXPECT_LT(state.held_out_losses.back(), 0.02) << inputs << " signals";
  }
}

TEST(Autoencoder, TheHeldOutLossIsThatOfRebuildingTheLaterRows) {
  RowSpecimen specimen = RowSpecimen::related(7, 50);
  const TrainingState state = specimen.trained(make_cpu_backend(1), {30, 8}, kAdamW);
  specimen.weights = state.best_weights;
  specimen.rows.erase(specimen.rows.begin(), specimen.rows.end() - std::ptrdiff_t{20} * 7);
  const auto rebuilt = specimen.rebuilt(make_cpu_backend(1));
  double loss = 0;
  for (size_t i = 0; i < rebuilt.size(); ++i) loss += std::pow(rebuilt[i] - specimen.rows[i], 2);
  EXPECT_NEAR(state.held_out_losses[state.best_epoch()], loss / (20 * 7), 1e-6);
}

TEST(Autoencoder, ARowIsRebuiltTheSameAloneAsAmongOthers) {
  const size_t inputs = 3;
  const RowSpecimen specimen = RowSpecimen::related(inputs, 2051);
  for (const auto& backend : all_backends()) {
    Engine engine(backend);
    Autoencoder autoencoder(engine, specimen.shape, specimen.weights);
    const auto together = autoencoder.rebuild(specimen.rows);
    ASSERT_EQ(together.size(), specimen.rows.size());
    for (const size_t row : {0U, 2047U, 2050U}) {
      const float* among = &together[row * inputs];
      EXPECT_EQ(autoencoder.rebuild(std::span(specimen.rows).subspan(row * inputs, inputs)),
                std::vector(among, among + inputs))
          << backend->name() << ", row " << row;
    }
    EXPECT_TRUE(autoencoder.rebuild({}).empty());
  }
}

TEST(Autoencoder, GetsTheSameWeightsOnOneThreadAsOnTwo) {
  // The batch is long enough for every sum to go in pieces.
  const RowSpecimen specimen = RowSpecimen::related(7, 610);
  for (const BackendFactory& make : tuned_backends()) {
    EXPECT_EQ(specimen.trained(make(1), {600, 600}, kAdamW).weights,
              specimen.trained(make(2), {600, 600}, kAdamW).weights)
        << make(1)->name();
  }
}

/// Asks to stop as a given step begins.
class StoppingAtStep final : public Objective {
 public:
  StoppingAtStep(Objective& inner, size_t step) : inner_(inner), step_(step) {}

  const Parameters& parameters() const override { return inner_.parameters(); }
  void weights_changed() override { inner_.weights_changed(); }
  size_t steps_per_epoch() const override { return inner_.steps_per_epoch(); }
  void draw_batches(Random random) override { inner_.draw_batches(random); }
  double held_out_loss(StopRequest stop) override { return inner_.held_out_loss(stop); }
  void accumulate(size_t step, View loss, StopRequest) override {
    std::atomic<bool> stop = steps_begun_++ == step_;
    inner_.accumulate(step, loss, StopRequest(stop));
  }

 private:
  Objective& inner_;
  size_t step_;
  size_t steps_begun_ = 0;
};

TEST(Autoencoder, StopAndResumeEqualsAnUnbrokenRun) {
  const RowSpecimen specimen = RowSpecimen::related(7, 40);
  const auto backend = tuned_backends().front()(2);
  for (const RowSampling& sampling : {RowSampling{30, 8}, RowSampling{30, 8, 4}}) {
    TrainingState state{.weights = specimen.weights};
    const auto train = [&](size_t stop_at_step) {
      Engine engine(backend);
      AutoencoderObjective objective(engine, specimen.shape, specimen.rows, sampling);
      StoppingAtStep stopping(objective, stop_at_step);
      run_training(engine, stopping, kAdamW, state, [](const TrainingProgress&) {}, {});
    };
    EXPECT_THROW(train(6), Interrupted);
    EXPECT_EQ(state.step_losses.size(), 2);
    train(SIZE_MAX);
    const TrainingState whole = specimen.trained(backend, sampling, kAdamW);
    EXPECT_EQ(state.weights, whole.weights);
    EXPECT_EQ(state.best_weights, whole.best_weights);
    EXPECT_EQ(state.held_out_losses, whole.held_out_losses);
  }
}

}  // namespace
}  // namespace mscred::testing
