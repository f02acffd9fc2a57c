#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace mscred {

/// Turns a network's logits into the probabilities that its classes have in traffic like
/// training's: softmax(sharpness * logits + shifts).
struct Calibration {
  double sharpness = 1;
  std::vector<double> shifts;  ///< by class; none for 0

  /// Takes the classes' weights back out, and finds the sharpness under which held-out records'
  /// labels are likeliest. `logits` is [labels, classes].
  static Calibration fit(std::span<const float> logits, std::span<const std::int32_t> labels,
                         std::span<const float> class_weights);

  /// Of one record.
  void apply(std::span<const float> logits, std::span<float> probabilities) const;
};

}  // namespace mscred
