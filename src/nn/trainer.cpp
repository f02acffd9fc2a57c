#include "nn/trainer.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numbers>
#include <numeric>

#include "kernels/operations.h"

namespace mscred {
namespace {

using Clock = std::chrono::steady_clock;

// Reading the loss makes a device wait, so it is read this seldom rather than at every step.
constexpr std::chrono::milliseconds kReportInterval{100};
// Within a long epoch, the caller's state is brought up to date this often, for its checkpoints.
constexpr std::chrono::seconds kStateInterval{20};

class Loop {
 public:
  Loop(Engine& engine, Objective& objective, const TrainingPlan& plan, TrainingState& state)
      : engine_(engine),
        objective_(objective),
        plan_(plan),
        state_(state),
        steps_(objective.steps_per_epoch()),
        step_(state.step_losses.size()),
        weights_(objective.parameters().values),
        learned_(weights_.size() - objective.parameters().layout.statistics_size()),
        mean_(engine.zeros(weights_.shape())),
        mean_square_(engine.zeros(weights_.shape())),
        losses_(engine.zeros({steps_})) {
    engine.upload(state.weights, weights_);
    engine.upload(state.mean, mean_.first(state.mean.size()));
    engine.upload(state.mean_square, mean_square_.first(state.mean_square.size()));
    engine.upload(state.step_losses, losses_.first(step_));
    objective.weights_changed();
  }

  bool finished() const {
    if (epoch() >= plan_.epochs) return true;
    return plan_.patience > 0 && epoch() > state_.best_epoch() + plan_.patience;
  }

  void run_epoch(const std::function<void(const TrainingProgress&)>& report, StopRequest stop) {
    objective_.draw_batches(Random(plan_.seed, epoch() + 1));
    auto reported = Clock::now();
    auto saved = reported;
    while (step_ < steps_) {
      const auto step = [&] { take_step(stop); };
      objective_.copies_in_steps() ? step() : engine_.run_as_graph(step);
      ++step_;
      if (Clock::now() - reported < kReportInterval) continue;
      const TrainingProgress now = progress();
      if (Clock::now() - saved >= kStateInterval) {
        save_state();
        saved = Clock::now();
      }
      report(now);
      reported = Clock::now();
    }
    TrainingProgress end = progress();
    end.held_out_loss = require_finite(objective_.held_out_loss(stop));
    end.epoch_finished = true;
    step_ = 0;
    save_state();
    // A back end's gates may turn a NaN into 0 or 1, and so hide it from the loss.
    require_finite(std::accumulate(state_.weights.begin(), state_.weights.end(), 0.0));
    state_.training_losses.push_back(end.loss);
    state_.held_out_losses.push_back(end.held_out_loss);
    if (state_.best_epoch() + 1 == epoch()) state_.best_weights = state_.weights;
    report(end);
  }

  void save_state() {
    state_.weights = engine_.download<float>(weights_);
    state_.mean = engine_.download<float>(mean_);
    state_.mean_square = engine_.download<float>(mean_square_);
    state_.step_losses = engine_.download<float>(losses_.first(step_));
  }

 private:
  size_t epoch() const { return state_.training_losses.size(); }

  void take_step(StopRequest stop) {
    const View gradient = objective_.parameters().gradient;
    const View loss = losses_.slice(step_, 1);
    const size_t done = epoch() * steps_ + step_;
    engine_.zero(gradient);
    engine_.zero(loss);
    objective_.accumulate(step_, loss, stop);
    engine_.run(AdamStep{.weights = weights_.first(learned_),
                         .gradient = gradient.first(learned_),
                         .mean = mean_.first(learned_),
                         .mean_square = mean_square_.first(learned_),
                         .step = done + 1,
                         .learning_rate = plan_.rate_at(done, plan_.epochs * steps_),
                         .weight_decay = plan_.weight_decay,
                         .max_norm = plan_.max_gradient_norm});
    objective_.weights_changed();
  }

  TrainingProgress progress() const {
    const auto losses = engine_.download<double>(losses_.first(step_));
    const double total = std::accumulate(losses.begin(), losses.end(), 0.0);
    return {.epoch = epoch() + 1,
            .epochs = plan_.epochs,
            .steps_done = epoch() * steps_ + step_,
            .steps = plan_.epochs * steps_,
            .loss = require_finite(total / static_cast<double>(step_))};
  }

  double require_finite(double value) const {
    if (std::isfinite(value)) return value;
    throw Error(fmt::format(
        "training diverged: the loss or a weight turned NaN or infinite in epoch {}. Try a "
        "learning rate below {:g} (`learning_rate`).",
        epoch() + 1, plan_.learning_rate));
  }

  Engine& engine_;
  Objective& objective_;
  const TrainingPlan& plan_;
  TrainingState& state_;
  size_t steps_;
  size_t step_;
  View weights_;
  size_t learned_;  ///< the weights before the statistics, which must not decay
  View mean_;
  View mean_square_;
  View losses_;
};

}  // namespace

double TrainingPlan::rate_at(size_t step, size_t total_steps) const {
  if (!one_cycle) return learning_rate;
  constexpr double kRise = 0.3;
  const double done = static_cast<double>(step) / static_cast<double>(total_steps);
  const auto ease = [](double x) { return (1 - std::cos(std::numbers::pi * x)) / 2; };
  return learning_rate * (done < kRise ? std::lerp(0.04, 1.0, ease(done / kRise))
                                       : 1 - ease((done - kRise) / (1 - kRise)));
}

size_t TrainingState::best_epoch() const {
  return static_cast<size_t>(std::ranges::min_element(held_out_losses) - held_out_losses.begin());
}

void run_training(Engine& engine, Objective& objective, const TrainingPlan& plan,
                  TrainingState& state,
                  const std::function<void(const TrainingProgress&)>& on_progress,
                  StopRequest stop) {
  Loop loop(engine, objective, plan, state);
  try {
    while (!loop.finished()) loop.run_epoch(on_progress, stop);
  } catch (const Interrupted&) {
    loop.save_state();
    throw;
  }
  loop.save_state();
}

}  // namespace mscred
