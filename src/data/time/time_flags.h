#pragma once

// Times and lengths of time, as flags give them.

#include <cstdint>
#include <string>
#include <string_view>

#include "data/read_options.h"

namespace mscred {

/// "5min", "500ms", "1d", or a plain number: seconds, or what the time column counts, or rows.
std::int64_t parse_length(std::string_view flag, std::string_view text, TimeKind kind);

enum class Bound : std::uint8_t { from, to };

/// --from or --to, for times of this kind. As an end, a date alone includes its day.
std::int64_t parse_bound(Bound bound, const ReadOptions& options, TimeKind kind);

}  // namespace mscred
