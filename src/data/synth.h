#pragma once

#include <cstdint>
#include <vector>

#include "data/series.h"

namespace mscred {

struct SynthOptions {
  std::size_t signals = 30;
  std::size_t rows = 20000;
  double noise = 0.3;
  std::uint64_t seed = 0;
  bool slow_fault = false;  ///< After the five incidents, one signal drifts away until the end.
};

struct Incident {
  std::size_t start = 0;  ///< Rows of the whole series, both included.
  std::size_t end = 0;
  std::vector<std::size_t> signals;
};

struct Synthetic {
  Series series;
  std::vector<Incident> incidents;  ///< all in the second half
};

/// Noisy sine waves, a row a minute, with five incidents that each shift three signals.
Synthetic synthesize(const SynthOptions& options);

}  // namespace mscred
