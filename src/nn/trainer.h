#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/random.h"
#include "core/stop.h"
#include "kernels/engine.h"
#include "nn/parameters.h"

namespace mscred {

/// A step of training costs about so many forward passes.
inline constexpr double kTrainingPasses = 3;

/// A model and its data, as the training loop sees them.
class Objective {
 public:
  Objective() = default;
  virtual ~Objective() = default;
  Objective(const Objective&) = delete;
  Objective& operator=(const Objective&) = delete;

  virtual const Parameters& parameters() const = 0;
  virtual void weights_changed() = 0;

  virtual size_t steps_per_epoch() const = 0;
  virtual void draw_batches(Random random) = 0;
  /// Adds one batch's mean loss to `loss`, and its gradient to that of the parameters. It may
  /// update their statistics, but must not stop after that.
  virtual void accumulate(size_t step, View loss, StopRequest stop) = 0;
  virtual double held_out_loss(StopRequest stop) = 0;
  /// Whether `accumulate` moves values to or from the host, which a device cannot launch at once.
  virtual bool copies_in_steps() const { return false; }
};

struct TrainingPlan {
  size_t epochs = 1;
  size_t patience = 0;  ///< Epochs without a better held-out loss that end training; 0 for never.
  double learning_rate = 0;
  bool one_cycle = false;  ///< Rise to the rate and fall again, instead of keeping it.
  double weight_decay = 0;
  double max_gradient_norm = 0;
  std::uint64_t seed = 0;

  double rate_at(size_t step, size_t total_steps) const;
};

/// Where a run stands. With the same plan and data, this is enough to go on exactly.
struct TrainingState {
  std::vector<float> weights;
  std::vector<float> mean;  ///< Adam's moments; empty before the first step.
  std::vector<float> mean_square;
  std::vector<float> best_weights;
  std::vector<float> step_losses;       ///< of the epoch under way
  std::vector<double> training_losses;  ///< one per finished epoch
  std::vector<double> held_out_losses;

  /// The finished epoch, from 0, with the lowest held-out loss.
  size_t best_epoch() const;
};

struct TrainingProgress {
  size_t epoch = 0;  ///< from 1
  size_t epochs = 0;
  size_t steps_done = 0;
  size_t steps = 0;
  double loss = 0;           ///< mean over this epoch so far
  double held_out_loss = 0;  ///< set when `epoch_finished`
  bool epoch_finished = false;
};

/// The training loop: Adam or AdamW, with early stopping. At each report, `state` is a recent one
/// to go on from. Asked to stop, it throws `Interrupted`, and `state` is of the last whole step.
void run_training(Engine& engine, Objective& objective, const TrainingPlan& plan,
                  TrainingState& state,
                  const std::function<void(const TrainingProgress&)>& on_progress,
                  StopRequest stop);

}  // namespace mscred
