#pragma once

#include "objects/network/loss.h"

namespace mscred::objects {

/// The network with its loss, for batches of one size.
class Learner {
 public:
  Learner(Engine& engine, const Architecture& architecture, size_t batch)
      : Learner(engine, architecture, batch, architecture.graph(Norms::apart)) {}

  /// What it takes, with the optimiser's and the checkpoints' copies of the weights.
  static size_t bytes_needed(const Architecture& architecture, size_t batch);

  nn::Network& network() { return network_; }
  const Parameters& parameters() const { return network_.parameters(); }
  const Heads& heads() const { return heads_; }

  /// Adds to the parameters' gradient. `pixels` are [batch, size, size, colours], from 0 to 1.
  Losses learn(std::span<const float> pixels, std::span<const std::vector<Object>> objects,
               const Threads& threads);

  /// Weights that compute the same, but whose norms expect the statistics of `pixels`. Without
  /// this, training would first undo any norm that was folded, or that knows other images.
  std::vector<float> adapted(std::span<const float> weights, std::span<const float> pixels);

 private:
  Learner(Engine& engine, const Architecture& architecture, size_t batch, YoloGraph yolo);

  Engine& engine_;
  Levels<nn::Tensor> outputs_;
  View images_;
  nn::Network network_;
  Heads heads_;
  Heads gradient_;
};

}  // namespace mscred::objects
