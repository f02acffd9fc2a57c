#pragma once

// Samples as a store keeps them: in order, one for each time, with their readings by input.

#include <span>
#include <vector>

#include "data/feed/sample_batch.h"
#include "data/readings.h"

namespace mscred {

/// Joins samples that are in order into such a set. Readings of one input and time are averaged.
std::vector<Sample> joined_by_time(std::span<const Sample> samples);

/// Where both have a reading, that of `newer` stands.
std::vector<Sample> united(std::span<const Sample> older, std::span<const Sample> newer);

/// Gives each of the channels, the signals and then the switches, the readings of its input.
void fill_channels(std::span<const Sample> samples, Readings& readings);

}  // namespace mscred
