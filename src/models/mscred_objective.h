#pragma once

#include <span>
#include <vector>

#include "models/mscred_network.h"
#include "nn/trainer.h"

namespace mscred {

/// Which windows training sees.
struct Sampling {
  size_t fit_rows = 0;  ///< Windows that end before this row train; later ones are held out.
  size_t batch = 0;
  size_t run_length = 0;  ///< Consecutive windows drawn together, which share their frames.
  /// Batches per epoch, drawn from anywhere. With 0, an epoch visits once each window that ends a
  /// whole number of gaps after the first.
  size_t random_batches = 0;
};

/// Teaches MSCRED to rebuild the last frame of each window of a series, by mean squared error.
class MscredObjective final : public Objective {
 public:
  /// `series` is [rows, signals], scaled. It must hold a window to fit and one to hold out.
  MscredObjective(Engine& engine, const MscredShape& shape, std::span<const float> series,
                  const Sampling& sampling);

  const Parameters& parameters() const override { return network_.parameters(); }
  void weights_changed() override { network_.load_weights(); }
  size_t steps_per_epoch() const override { return ceil_div(epoch_.size(), sampling_.batch); }
  void draw_batches(Random random) override;
  void accumulate(size_t step, View loss, StopRequest stop) override;
  double held_out_loss(StopRequest stop) override;

  /// The last rows of the windows of this epoch, in order.
  std::span<const size_t> epoch_windows() const { return epoch_; }

 private:
  void draw_random_runs(Random& random);
  void draw_every_window(Random& random);
  size_t rebuild_piece(std::span<const size_t> ends);
  void add_mean_loss(std::span<const size_t> ends, View loss, bool with_gradient, StopRequest stop);

  Engine& engine_;
  Sampling sampling_;
  MscredNetwork network_;
  View series_;
  View held_out_loss_;
  std::vector<size_t> epoch_;
  std::vector<size_t> held_out_;
  std::vector<std::int32_t> frame_ends_;
  std::vector<std::int32_t> slots_;
};

}  // namespace mscred
