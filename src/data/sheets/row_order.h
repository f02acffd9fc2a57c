#pragma once

#include <optional>

#include "data/sheets/sheet.h"
#include "data/time/time_zone.h"

namespace mscred {

/// Puts each track's times oldest first, and into UTC if they have no zone and `zone` is given.
/// Notes times that repeat or are out of order, and throws if the time starts again.
/// `due` is as for `TimeZone::convert`.
void order_rows(Sheet& sheet, const std::optional<TimeZone>& zone,
                std::optional<std::int64_t> due = {});

}  // namespace mscred
