#pragma once

#include "data/readings.h"
#include "data/series.h"

namespace mscred {

/// Tells the user where the rows differ from the readings, and of outages.
void note_alignment(const Readings& readings, Series& series);

}  // namespace mscred
