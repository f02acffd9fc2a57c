#pragma once

#include "core/stop.h"
#include "models/context_samples.h"
#include "models/linear_maps.h"

namespace mscred {

/// Ridge regressions from a row's features to its columns, in which no signal has a part in itself.
struct ContextMaps {
  static constexpr std::size_t kFolds = 5;

  AffineMap all;
  std::array<AffineMap, kFolds> held_out;  ///< Each has not seen its fifth of the samples.
  /// For each column, how many times larger its errors are far from the rows that were fitted.
  std::vector<float> fading;
  /// Most of what the relations gain next to those rows is lost far from them.
  bool is_by_chance = false;
};

/// Each column gets the penalty, up to no relation at all, that does best on unseen rows.
ContextMaps fit_context_maps(const ContextSamples& samples, StopRequest stop);

}  // namespace mscred
