#pragma once

#include <span>
#include <vector>

namespace mscred {

/// output = input × weights + bias.
struct AffineMap {
  std::vector<float> weights;  ///< [inputs, outputs]
  std::vector<float> bias;     ///< [outputs]

  void apply(std::span<const float> input, std::span<float> output) const;
  /// How much an output of a square map moves with the input of the same number.
  float diagonal(std::size_t index) const { return weights[index * (bias.size() + 1)]; }
};

/// An affine map whose every output reads only its own column of the input.
struct ColumnMap {
  std::vector<float> weights;  ///< [input rows, outputs]
  std::vector<float> bias;     ///< [outputs]

  void apply(std::span<const float> input, std::span<float> output) const;
};

/// The linear models of standardised rows. Those that were not asked for are empty.
struct LinearMaps {
  AffineMap forecast;  ///< from all signals' `MovingAverages` to the next row
  ColumnMap own;       ///< the same, from each signal's own averages
  /// Each of these whitens a row: the squares of its output add up to the Mahalanobis distance, or
  /// to PCA's T² plus its Q over the mean variance that the components leave. Both are symmetric,
  /// so each output belongs to a signal.
  AffineMap mahalanobis;
  AffineMap pca;
};

}  // namespace mscred
