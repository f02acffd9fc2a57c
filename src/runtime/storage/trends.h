#pragma once

#include "runtime/storage/sql.h"

namespace mscred::runtime {

enum class TrendSpan : std::uint8_t { hour, day, week, month, year };

/// Of one stream or all, in a span that ends with the newest row.
Json trends_json(Sql& sql, TrendSpan span, const std::optional<std::string>& stream);
/// From 0 to 100, for each of a stream's last days that has scores, the oldest first: its "at" and
/// "health".
Json daily_health(Sql& sql, std::int64_t stream, std::int64_t days);
/// Of its last 24 hours that have scores; null if there are none.
Json recent_health(Sql& sql, std::int64_t stream);
/// The verdicts of its last day, when its last record came, and its incidents.
Json classifier_activity(Sql& sql, const std::string& name);

}  // namespace mscred::runtime
