#pragma once

// What the sinks are told.

#include "runtime/streams/streams.h"
#include "sinks/sink.h"

namespace mscred::runtime {

/// Of one of `due_alerts`. `dashboard` is its URL, for links.
sinks::Alert alert_for_sink(const Json& alert, const std::string& dashboard);

/// All must outlive it.
sinks::Standing standing_of_rule(std::int64_t rule, Database& database, const Streams& streams,
                                 const std::string& dashboard);

}  // namespace mscred::runtime
