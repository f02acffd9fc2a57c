#pragma once

#include "data/readings.h"
#include "data/series.h"

namespace mscred {

/// Feeds all readings to an `Aligner` in the order of their times, as a stream would.
Series align(const Readings& readings, const Alignment& alignment);

}  // namespace mscred
