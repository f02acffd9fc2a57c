#pragma once

#include "data/read_options.h"
#include "data/readings.h"

namespace mscred {

/// A model's alignment with the flags applied, or else the one that suits the readings. Adds to
/// their notes, and throws if the rows would be far too many.
Alignment plan_alignment(Readings& readings, const ReadOptions& options);

}  // namespace mscred
