#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace mscred {

/// Two times can be further apart than 64 bits hold.
using WideTicks = __int128_t;

/// The nearest time that 64 bits hold.
inline std::int64_t narrowed(WideTicks time) {
  return static_cast<std::int64_t>(std::clamp<WideTicks>(time, INT64_MIN, INT64_MAX));
}

inline constexpr std::size_t kTimesThatShowAGrid = 4;

/// The times that rows are stamped with. A step of whole `kTicksPerMonth` follows the calendar.
struct Grid {
  std::int64_t origin = 0;
  std::int64_t step = 1;

  /// Through the first times if they agree on one, as a logger's do that ticks at half past the
  /// minute. Otherwise through round times. `ticks` are in order.
  static Grid through(std::span<const std::int64_t> ticks, std::int64_t step);

  /// The row stamped T covers (T - step, T]. The origin's row is 0.
  WideTicks row_of(WideTicks time) const;
  WideTicks time_of(WideTicks row) const;
  WideTicks row_time(std::int64_t time) const { return time_of(row_of(time)); }
  /// `row_time` must be a row's.
  WideTicks time_after(WideTicks row_time) const;
  WideTicks time_before(WideTicks row_time) const;

  /// The time of a row that `time` misses only as the calendar makes it: by the hour of a clock
  /// change, or by a few days in a step of months, as the last working day does.
  std::optional<WideTicks> row_time_near(std::int64_t time) const;
};

/// How many months a length of time is, give or take their differences; 0 if it is no such length.
std::int64_t months_near(double ticks);

}  // namespace mscred
