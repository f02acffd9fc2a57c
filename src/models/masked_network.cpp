#include "models/masked_network.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "nn/network.h"
#include "nn/trainer.h"

namespace mscred {
namespace {

constexpr float kMaskedLeak = 0.1F;
constexpr float kFreedom = 4;
// No spread is below this many standard deviations, or a signal at rest would take all the care.
constexpr float kNarrowest = 0.02F;
constexpr float kWidestLog = 3;
constexpr size_t kMaskedBatch = 128;
// Of the targets, so that a sample teaches several at once.
constexpr size_t kTargetsPerMasked = 6;

Estimate estimate_of(float mean, float log_spread) {
  return {mean, kNarrowest + std::exp(std::min(log_spread, kWidestLog))};
}

/// The loss is of a few outputs, and is worked out on the host.
class MaskedObjective final : public Objective {
 public:
  MaskedObjective(Engine& engine, const ContextSamples& samples, std::span<const size_t> targets,
                  std::pair<size_t, size_t> held_out, size_t steps)
      : engine_(engine),
        samples_(samples),
        targets_(targets),
        held_out_(std::move(held_out)),
        steps_(steps),
        columns_(samples.owners.size()),
        network_(engine, MaskedNetwork::shape(columns_).graph(), {kMaskedBatch},
                 nn::Phase::training),
        batch_(engine.tensor({kMaskedBatch, samples.width() + columns_})),
        inputs_(batch_.size()),
        gradient_(kMaskedBatch * 2 * columns_),
        hidden_(kMaskedBatch * ceil_div(targets.size(), kTargetsPerMasked)) {}

  const Parameters& parameters() const override { return network_.parameters(); }
  void weights_changed() override { network_.load_weights(); }
  size_t steps_per_epoch() const override { return steps_; }
  bool copies_in_steps() const override { return true; }
  void draw_batches(Random random) override { random_ = random; }
  // It has one epoch, so there is none to choose.
  double held_out_loss(StopRequest /*stop*/) override { return 0; }

  void accumulate(size_t /*step*/, View loss, StopRequest stop) override {
    stop.throw_if_requested();
    draw_batch();
    engine_.upload(inputs_, batch_);
    const auto outputs = engine_.download<float>(network_.forward(batch_, nn::Phase::training));
    std::ranges::fill(gradient_, 0);
    const float weight = 1 / static_cast<float>(hidden_.size());
    float total = 0;
    for (const auto& [output, value] : hidden_) {
      const Estimate estimate = estimate_of(outputs[output], outputs[output + columns_]);
      const float z = (value - estimate.mean) / estimate.spread;
      const float pull = (kFreedom + 1) * z / (kFreedom + z * z);
      gradient_[output] = -weight * pull / estimate.spread;
      gradient_[output + columns_] = weight * (1 - pull * z) * (1 - kNarrowest / estimate.spread);
      total += weight * estimate.loss(value);
    }
    engine_.upload(std::array{total}, loss);
    engine_.upload(gradient_, network_.output_gradient());
    network_.backward();
  }

 private:
  void draw_batch() {
    const size_t width = samples_.width();
    const size_t skipped = held_out_.second - held_out_.first;
    auto hidden = hidden_.begin();
    for (size_t item = 0; item < kMaskedBatch; ++item) {
      const size_t drawn = random_.below(samples_.count() - skipped);
      const auto row = samples_.row(drawn < held_out_.first ? drawn : drawn + skipped);
      const auto input = std::span(inputs_).subspan(item * (width + columns_), width + columns_);
      std::fill(std::ranges::copy(row, input.begin()).out, input.end(), 0);
      for (size_t i = 0; i < hidden_.size() / kMaskedBatch; ++i) {
        const size_t column = targets_[random_.below(targets_.size())];
        for (size_t feature = column; feature < width; feature += columns_) input[feature] = 0;
        input[width + column] = 1;
        *hidden++ = {item * 2 * columns_ + column, row[column]};
      }
    }
  }

  Engine& engine_;
  const ContextSamples& samples_;
  std::span<const size_t> targets_;
  std::pair<size_t, size_t> held_out_;
  size_t steps_;
  size_t columns_;
  nn::Network network_;
  View batch_;
  std::vector<float> inputs_;
  std::vector<float> gradient_;
  std::vector<std::pair<size_t, float>> hidden_;  ///< where its mean is in the output; its value
  Random random_{0};
};

void add_row(MaskedNetwork::Hidden& sums, float times, const float* row) {
  for (size_t i = 0; i < sums.size(); ++i) sums[i] += times * row[i];
}

float leaky(float value) {
  return std::max(value, kMaskedLeak * value);
}

}  // namespace

float Estimate::loss(float value) const {
  const float z = (value - mean) / spread;
  return std::log(spread) + (kFreedom + 1) / 2 * std::log1p(z * z / kFreedom);
}

Perceptron MaskedNetwork::shape(size_t columns) {
  return {(ContextSamples::kFeaturesPerColumn + 1) * columns,
          {{kHidden}, {kHidden}, {2 * columns}},
          kMaskedLeak};
}

MaskedNetwork MaskedNetwork::train(const ContextSamples& samples, std::span<const size_t> targets,
                                   std::pair<size_t, size_t> held_out, const Run& run) {
  Engine engine(run.backend);
  MaskedObjective objective(engine, samples, targets, held_out, run.steps);
  TrainingState state{objective.parameters().layout.initial_weights(Random(run.seed))};
  const TrainingPlan plan{.learning_rate = 0.01F,
                          .one_cycle = true,
                          .weight_decay = 0.05F,
                          .max_gradient_norm = 1,
                          .seed = run.seed};
  run_training(engine, objective, plan, state, [](const TrainingProgress& /*brief*/) {}, run.stop);
  return {std::move(state.weights)};
}

MaskedNetwork::Hidden MaskedNetwork::first_layer(std::span<const float> features) const {
  const size_t inputs = features.size() + features.size() / ContextSamples::kFeaturesPerColumn;
  Hidden sums{};
  add_row(sums, 1, &weights[inputs * kHidden]);
  for (size_t i = 0; i < features.size(); ++i) add_row(sums, features[i], &weights[i * kHidden]);
  return sums;
}

Estimate MaskedNetwork::estimate(std::span<const float> features, Hidden first,
                                 size_t column) const {
  const size_t columns = features.size() / ContextSamples::kFeaturesPerColumn;
  for (size_t i = column; i < features.size(); i += columns)
    add_row(first, -features[i], &weights[i * kHidden]);
  add_row(first, 1, &weights[(features.size() + column) * kHidden]);

  const float* layer = &weights[(features.size() + columns + 1) * kHidden];
  Hidden second{};
  for (size_t i = 0; i < kHidden; ++i) add_row(second, leaky(first[i]), layer + i * kHidden);
  add_row(second, 1, layer + kHidden * kHidden);

  layer += (kHidden + 1) * kHidden;
  const auto output = [&](size_t index) {
    float sum = layer[kHidden * 2 * columns + index];
    for (size_t i = 0; i < kHidden; ++i) sum += leaky(second[i]) * layer[i * 2 * columns + index];
    return sum;
  };
  return estimate_of(output(column), output(columns + column));
}

}  // namespace mscred
