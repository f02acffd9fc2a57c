#pragma once

#include <span>
#include <vector>

#include "core/stop.h"
#include "models/linear_maps.h"

namespace mscred {

struct LinearChoice {
  bool forecasts = false;  ///< both of them, and the Mahalanobis distance
  bool pca = false;
};

/// A stretch of the rows, with the maps that all the other rows give.
struct Fold {
  std::size_t end_row = 0;  ///< It begins where the one before ends.
  LinearMaps maps;
};

struct LinearFit {
  LinearMaps maps;  ///< from all rows
  std::vector<Fold> folds;
  /// For each signal, its forecast's squared error over its own forecast's, when both are fitted on
  /// the first rows and tried on the last. Above 1, its relations do not last. Empty without
  /// forecasts.
  std::vector<double> later_error_ratios;
};

/// `rows` is [count, signals], standardised, and at least 100 long. Each signal's forecast gets the
/// ridge penalty that does best on the folds.
LinearFit fit_linear(std::span<const float> rows, std::size_t signals, LinearChoice choice,
                     StopRequest stop);

}  // namespace mscred
