#pragma once

#include <limits>
#include <vector>

#include "data/series.h"
#include "detect/settings.h"

namespace mscred {

/// The values of one signal that training believes.
struct Plausible {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  bool excludes(double value) const { return value < low || value > high; }
};

/// A few excursions far outside a signal's range are glitches or incidents. Learnt as normal, they
/// would set its scale and hide smaller faults. A signal that spikes often keeps its spikes, and
/// the paper's preset believes everything.
std::vector<Plausible> plausible_values(const Series& series, const Settings& settings);

}  // namespace mscred
