#pragma once

#include "sources/series_batch.h"

namespace mscred::sources {

/// Nanoseconds in the unit that either version of InfluxDB names so. Throws `InputError`.
std::int64_t precision_named(const std::string& name);

/// InfluxDB's line protocol, packed or not. A line with no time gets `now`, and one that is
/// malformed is skipped. Throws `InputError` only for the body as a whole.
SeriesBatch read_line_protocol(std::string body, std::int64_t precision, std::int64_t now);

}  // namespace mscred::sources
