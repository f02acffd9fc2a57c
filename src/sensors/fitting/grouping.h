#pragma once

#include "sensors/group.h"

namespace mscred {

/// Up to this many signals stay in one group.
inline constexpr std::size_t kMostUngroupedSignals = 60;
/// With groups, so many signals make a statistic's score.
constexpr size_t kLeadingSignals = 8;

Group group_of_all(std::size_t signals);

/// Groups of about 30 that keep the most strongly correlated signals together. `standard` is
/// [rows, signals], standardised.
std::vector<Group> group_signals(std::span<const float> standard, std::size_t signals);

}  // namespace mscred
