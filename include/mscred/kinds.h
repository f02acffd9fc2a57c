#pragma once

// Files store these numbers, so new ones go at the end.

#include <cstdint>

namespace mscred {

enum class TimeKind : std::uint8_t {
  row_number,  ///< The input has no time column.
  number,      ///< A plain number that is no date, such as the seconds since a run began.
  local,       ///< A date and time in an unknown zone.
  utc,
};

enum class Status : std::uint8_t { ok, warming_up, off, no_data };

/// For MSCRED alone, whether the short, middle or long scale was the longest to fire. Otherwise it
/// comes from the event's length and peak.
enum class Severity : std::uint8_t { low, medium, high };

/// A change, a wrong state that holds, or a sensor that is frozen, dead or gives an error code.
enum class EventKind : std::uint8_t { sudden, lasting, sensor };

enum class Verdict : std::uint8_t { pass, suspect, known, block };

}  // namespace mscred
