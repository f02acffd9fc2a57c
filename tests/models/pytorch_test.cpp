// Whole models against values from PyTorch, which reference/expected_values.py wrote.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <numeric>

#include "autoencoder_specimen.h"

namespace mscred::testing {
namespace {

constexpr size_t kSignals = 10;
constexpr std::array<size_t, 3> kWindowEnds{99, 109, 119};

MscredShape stored_shape(size_t signals) {
  return {.signals = signals, .width = 1, .windows = {10, 30, 60}, .gap = 10, .steps = 5};
}

std::vector<double> stored(const std::string& name) {
  const std::filesystem::path path = fmt::format("tests/models/expected/{}.f64", name);
  std::vector<double> values(std::filesystem::file_size(path) / sizeof(double));
  std::ifstream(path, std::ios::binary)
      .read(reinterpret_cast<char*>(values.data()), std::ssize(std::as_bytes(std::span(values))));
  return values;
}

/// A stored vector of weights, in our order. `to_torch` takes floats, so it moves only positions.
std::vector<double> stored_weights(
    const std::string& name,
    const ParameterLayout& layout = stored_shape(kSignals).parameter_layout()) {
  const auto theirs = stored(name);
  std::vector<float> positions(layout.size());
  std::iota(positions.begin(), positions.end(), 0.0F);
  auto specs = layout.specs();
  std::ranges::sort(specs, {}, &ParameterSpec::name);
  std::vector<double> ours(theirs.size());
  size_t next = 0;
  for (const ParameterSpec& spec : specs) {
    for (const float at : to_torch(spec, positions)) {
      ours.at(static_cast<size_t>(at)) = theirs.at(next++);
    }
  }
  return ours;
}

Specimen stored_specimen(size_t signals) {
  const auto weights = stored_weights("weights");
  const auto series = stored("series");
  Specimen specimen{stored_shape(signals), {weights.begin(), weights.end()}};
  for (size_t i = 0; i < series.size(); ++i) {
    if (i % kSignals < signals) specimen.series.push_back(static_cast<float>(series[i]));
  }
  return specimen;
}

TEST(PyTorch, GivesTheSameReconstructions) {
  for (const auto& backend : all_backends()) {
    for (const size_t signals : {1U, 2U, 7U, 10U}) {
      const Pass pass = stored_specimen(signals).unshared(backend, kWindowEnds);
      EXPECT_LE(relative_error(pass.rebuilt, stored(fmt::format("rebuilt_{}", signals))),
                network_tolerance(*backend))
          << backend->name() << ", " << signals << " signals";
    }
  }
}

TEST(PyTorch, GivesTheSameGradients) {
  for (const auto& backend : all_backends()) {
    for (const size_t signals : {7U, 10U}) {
      const Specimen specimen = stored_specimen(signals);
      EXPECT_LE(specimen.gradient_error(*backend, specimen.unshared(backend, kWindowEnds).gradient,
                                        stored_weights(fmt::format("gradient_{}", signals))),
                gradient_tolerance(*backend))
          << backend->name() << ", " << signals << " signals";
    }
  }
}

void expect_the_stored_steps(const std::string& name, TrainingPlan plan) {
  // One batch holds all three windows, so an epoch is a step.
  const Sampling sampling{.fit_rows = kWindowEnds.back() + 1, .batch = 3, .run_length = 3};
  plan.epochs = 10;
  plan.learning_rate = 5e-3;
  const Specimen specimen = stored_specimen(kSignals);
  for (const auto& backend : all_backends()) {
    SCOPED_TRACE(backend->name());
    Learner learner(backend, specimen, sampling);
    TrainingState state{.weights = specimen.weights};
    learner.train(plan, state);
    const auto weights = learner.engine.download<double>(learner.objective.parameters().values);
    EXPECT_LE(relative_error(state.training_losses, stored(name + "_losses")),
              network_tolerance(*backend));
    EXPECT_LE(relative_error(weights, stored_weights(name + "_weights")),
              network_tolerance(*backend));
  }
}

TEST(PyTorch, TakesTheSameTenAdamSteps) {
  expect_the_stored_steps("adam", {});
}

TEST(PyTorch, TakesTheSameTenAdamWStepsWithClipping) {
  expect_the_stored_steps("adamw", {.weight_decay = 0.1, .max_gradient_norm = 0.6});
}

constexpr AutoencoderShape kAutoencoder{32};
constexpr size_t kFitRows = 40;

std::vector<double> stored_autoencoder_weights(const std::string& name) {
  return stored_weights("autoencoder_" + name, kAutoencoder.parameter_layout());
}

RowSpecimen stored_autoencoder() {
  const auto weights = stored_autoencoder_weights("weights");
  const auto rows = stored("autoencoder_rows");
  return {kAutoencoder, {weights.begin(), weights.end()}, {rows.begin(), rows.end()}};
}

TEST(PyTorch, GivesTheSameRowsAndGradientsFromAnAutoencoder) {
  const RowSpecimen specimen = stored_autoencoder();
  for (const auto& backend : all_backends()) {
    SCOPED_TRACE(backend->name());
    EXPECT_LE(relative_error(specimen.rebuilt(backend), stored("autoencoder_rebuilt")),
              std::max(network_tolerance(*backend), 1e-7))
        << "rows come back as floats";
    EXPECT_LE(relative_error(specimen.gradient(backend, kFitRows),
                             stored_autoencoder_weights("gradient")),
              gradient_tolerance(*backend));
  }
}

// The weights include the running statistics, which PyTorch does not decay.
TEST(PyTorch, TakesTheSameTenAdamWStepsWithAnAutoencoder) {
  const TrainingPlan plan{.epochs = 10, .learning_rate = 5e-3, .weight_decay = 0.1};
  for (const auto& backend : all_backends()) {
    SCOPED_TRACE(backend->name());
    const TrainingState state = stored_autoencoder().trained(backend, {kFitRows, kFitRows}, plan);
    const std::vector<double> weights(state.weights.begin(), state.weights.end());
    EXPECT_LE(relative_error(state.training_losses, stored("autoencoder_adamw_losses")),
              network_tolerance(*backend));
    EXPECT_LE(relative_error(weights, stored_autoencoder_weights("adamw_weights")),
              std::max(network_tolerance(*backend), 1e-7))
        << "weights come back as floats";
  }
}

}  // namespace
}  // namespace mscred::testing
