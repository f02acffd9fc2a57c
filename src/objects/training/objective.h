#pragma once

#include "objects/inference/evaluation.h"
#include "objects/network/learner.h"
#include "objects/training/augmentation.h"
#include "objects/training/checkpoint.h"

namespace mscred::objects {

/// It keeps the checkpoint's history and losses up to date, and after each epoch its weights.
class DetectionObjective final : public Objective {
 public:
  struct Data {
    const Augmenter& training;
    std::span<const LabelledImage> validation;
  };

  DetectionObjective(Engine& engine, Finder& finder, Data data, Checkpoint& checkpoint,
                     const Threads& threads);

  /// Fits the norms of the checkpoint's weights, which were trained elsewhere, to these images.
  void adapt_start();
  /// Puts the averaged weights in the checkpoint.
  void download_average() { engine_.download(average_, checkpoint_.last.weights); }

  const Parameters& parameters() const override { return learner_.parameters(); }
  void weights_changed() override { learner_.network().load_weights(); }
  size_t steps_per_epoch() const override {
    return ceil_div(data_.training.size(), objects_.size());
  }
  void draw_batches(Random random) override;
  void accumulate(size_t step, View loss, StopRequest stop) override;
  /// Falls as the averaged weights' mAP50-95 rises.
  double held_out_loss(StopRequest stop) override;
  bool copies_in_steps() const override { return true; }

 private:
  size_t epoch() const { return checkpoint_.last.history.size(); }
  void draw_batch(size_t step);

  Engine& engine_;
  Finder& finder_;
  Data data_;
  Checkpoint& checkpoint_;
  const Threads& threads_;
  Learner learner_;
  View average_;
  std::vector<size_t> order_;
  std::uint64_t epoch_seed_ = 0;
  std::vector<float> pixels_;
  std::vector<std::vector<Object>> objects_;
};

}  // namespace mscred::objects
