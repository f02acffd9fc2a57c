#pragma once

#include <span>
#include <string>

#include "data/readings.h"
#include "data/sheets/sheet.h"

namespace mscred {

/// Moves the named signals out of the sheets, with their times, and the columns that --off-when and
/// --labels name. Throws for a column that is absent or holds more than numbers.
Readings take_channels(std::span<Sheet> sheets, std::span<const std::string> signals,
                       const ReadOptions& options);

}  // namespace mscred
