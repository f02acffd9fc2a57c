#pragma once

#include <array>

#include "nn/attention_conv_lstm.h"

namespace mscred {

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

  ConvLayer::Spec encoder(size_t level) const;
  AttentionConvLstm::Spec lstm(size_t level) const;
  ConvLayer::Spec decoder(size_t level) const;
  ParameterLayout parameter_layout() const;

  /// About what a network of this capacity takes in float32, the optimiser's state included.
  size_t memory_bytes(Capacity capacity) const;
  /// How many windows to run at once: enough to share weights and frames, within a memory budget.
  size_t windows_per_piece(bool training, const MemoryLimits& limits) const;
};

}  // namespace mscred
