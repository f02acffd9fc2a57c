#pragma once

#include "data/time/time_zone.h"
#include "sources/series_batch.h"

namespace mscred::sources {

/// Values of one time. It has none if the message did not say.
struct PayloadRow {
  std::optional<std::int64_t> time;
  std::vector<std::pair<std::string, double>> values;
};

/// A plain value of `signal`, or JSON: an object or a list of them. The keys of nested objects are
/// joined by dots, behind `signal` if there is one. `zone` is for times that have none. Throws
/// `InputError`.
std::vector<PayloadRow> read_payload(std::string_view payload, const std::string& signal,
                                     const TimeZone& zone, std::int64_t now);

}  // namespace mscred::sources
