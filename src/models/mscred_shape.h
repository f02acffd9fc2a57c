#pragma once

#include <array>

#include "nn/graph.h"

namespace mscred {

/// How much a network holds at once, which fixes its memory.
struct Capacity {
  size_t frames = 0;
  size_t windows = 0;
  bool training = false;
};

/// The dimensions of an MSCRED network. A window is `steps` frames, `gap` rows apart, and is known
/// by the row that its last frame ends on.
struct MscredShape {
  static constexpr size_t kLevels = 4;

  size_t signals = 0;
  size_t width = 0;
  std::array<size_t, kScales> windows{};  ///< ascending
  size_t gap = 0;
  size_t steps = 0;

  /// The rows that one window reads.
  size_t span() const { return windows.back() + (steps - 1) * gap; }
  size_t frame_end(size_t window_end, size_t step) const {
    return window_end - (steps - 1 - step) * gap;
  }
  Shape frames(size_t count) const { return {count, signals, signals, kScales}; }

  /// Its first section encodes frames into slots. The second rebuilds the last frame of each window
  /// from the slots of its steps.
  nn::Graph graph() const;
  ParameterLayout parameter_layout() const { return graph().parameter_layout(); }

  /// About what a window's forward pass takes. It is nearly all the gates, alike at each level.
  double window_flops() const {
    const auto side = static_cast<double>(width * signals);
    return 64.0 * static_cast<double>(kLevels * steps) * side * side;
  }
  /// About what a network of this capacity takes in float32, the optimiser's state included.
  size_t memory_bytes(Capacity capacity) const;
  /// How many windows to run at once: enough to share weights and frames, within a memory budget.
  size_t windows_per_piece(bool training, const MemoryLimits& limits) const;
};

}  // namespace mscred
