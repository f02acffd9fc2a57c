#pragma once

#include <string>

#include "nn/conv_layer.h"

namespace mscred {

/// How much a network holds at once, which fixes its memory.
struct Capacity {
  size_t frames = 0;
  size_t windows = 0;
  bool training = false;
};

/// A ConvLSTM over short sequences of frames, summed up by attention on its last state.
///
/// Frames live in numbered slots. A frame's input convolution is computed once, when it is stored,
/// and serves every sequence that names its slot.
class AttentionConvLstm {
 public:
  struct Spec {
    std::string name;
    size_t side = 0;
    size_t channels = 0;
    size_t steps = 0;

    ConvShape gate_shape() const { return {side, side, channels, 4 * channels, 2, 1}; }
  };

  static void declare(const Spec& spec, ParameterLayout& layout);
  AttentionConvLstm(Engine& engine, const Parameters& parameters, const Spec& spec,
                    Capacity capacity);

  void load_weights();
  void store_frames(ConstView features, size_t first_slot);

  /// `slots` is [steps, batch]. The result, [batch, side, side, channels], lasts until the next
  /// call.
  ConstView forward(ConstView slots);

  /// Follows `forward`, and uses up the stored frames: `features` must be all of them, from slot 0.
  /// Adds to the weights' gradients and to `features_gradient`.
  void backward(ConstView slots, ConstView summary_gradient, ConstView features,
                View features_gradient);

 private:
  Engine& engine_;
  size_t steps_;
  bool training_;
  ConvLayer input_;
  ConvLayer hidden_;
  View frame_gates_;
  View states_;
  View cells_;  ///< Every step's in training; otherwise one, updated in place.
  View attention_;
  View summary_;
  View gates_;
  View states_gradient_;
  View cell_gradient_;
};

}  // namespace mscred
