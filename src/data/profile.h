#pragma once

#include <optional>
#include <vector>

#include "core/threads.h"
#include "data/readings.h"
#include "data/series.h"

namespace mscred {

/// What a signal's readings look like.
struct Profile {
  std::size_t readings = 0;
  double low = 0;
  double high = 0;
  double missing = 0;  ///< the share of the rows, outages aside, in which it has no reading
  /// Its mean in each of some equal periods; NaN for one with no reading.
  std::vector<double> course;

  bool constant = false;
  bool counter = false;
  bool discrete = false;
  std::optional<std::int64_t> stuck_from;
  std::optional<std::size_t> duplicate_of;  ///< an earlier signal
};

/// One for each signal. `series` is made of `readings`.
std::vector<Profile> profile_signals(const Readings& readings, const Series& series,
                                     const Threads& threads);

}  // namespace mscred
