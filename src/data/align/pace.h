#pragma once

#include <span>
#include <vector>

#include "data/readings.h"

namespace mscred {

/// How often a signal is read.
class Pace {
 public:
  Pace(const Readings& readings, const Channel& signal);

  /// The usual time between readings, rounded if they jitter; 0 for fewer than two.
  std::int64_t step() const;
  /// As in `Alignment::holds`.
  std::size_t hold(std::int64_t step) const;

 private:
  double gap(double share) const;

  std::vector<double> gaps_;  ///< a sample, from the shortest
};

/// In one table, the fastest signal's step, and among several tables or series, the middle one. 0
/// if no signal was read twice. `paces` has one for each signal.
std::int64_t usual_step(const Readings& readings, std::span<const Pace> paces);

}  // namespace mscred
