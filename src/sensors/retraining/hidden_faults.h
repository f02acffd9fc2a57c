#pragma once

// Faults in a history that raised no incident. A model that learns from them goes blind to them.

#include <optional>

#include "data/labels/row_range.h"
#include "sensors/retraining/regression.h"

namespace mscred {

struct HiddenFaults {
  /// Rare and irregular stretches in which the signal was far from what the others explain.
  std::vector<RowRange> episodes;
  /// The time since which it has crept away from them, or from its old level, and still does.
  std::optional<std::int64_t> creeps_since;
};

/// `rows` are those that pass for normal, and `week` is in ticks. A creep below `least_creep`, in
/// the signal's unit, does not count.
HiddenFaults find_hidden_faults(const Series& series, std::size_t signal, const RowList& rows,
                                double week, double least_creep);

}  // namespace mscred
