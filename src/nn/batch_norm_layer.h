#pragma once

#include <cstdint>
#include <string>

#include "nn/parameters.h"

namespace mscred {

/// In training a batch is normalised by its own statistics, which the running ones then follow.
/// In inference it is normalised by the running ones, so rows do not affect each other.
enum class Phase : std::uint8_t { training, inference };

/// Batch normalisation of [rows, channels], as in PyTorch's BatchNorm1d.
class BatchNormLayer {
 public:
  BatchNormLayer(Engine& engine, const Parameters& parameters, const std::string& name);

  void forward(ConstView input, View output, Phase phase) const;

  /// After a `forward` in training, adds to the gradients of the scale and the shift. `gradient`
  /// comes in as that of the output, and leaves as that of `input`.
  void backward(ConstView input, View gradient) const;

 private:
  Engine& engine_;
  View scale_;
  View scale_gradient_;
  View shift_;
  View shift_gradient_;
  View running_mean_;
  View running_variance_;
  View batch_mean_;
  View batch_variance_;
};

}  // namespace mscred
