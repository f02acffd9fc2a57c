#pragma once

#include "data/readings.h"

namespace mscred {

/// Takes record counters and ids out of the signals, unless nothing else would be left.
void drop_counters(Readings& readings);

/// Whether a signal only ever rises, but for rare slips and resets, as a meter's reading does.
bool is_running_total(const Readings& readings, const Channel& signal);

}  // namespace mscred
