#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "mscred/kinds.h"

namespace mscred {

/// Ticks in a second, or in 1 of a plain number.
inline constexpr std::int64_t kTicksPerUnit = 1'000'000'000;
inline constexpr std::int64_t kTicksPerHour = 3600 * kTicksPerUnit;
inline constexpr std::int64_t kTicksPerDay = 24 * kTicksPerHour;
/// The calendar's mean month.
inline constexpr std::int64_t kTicksPerMonth = 2'629'746 * kTicksPerUnit;

inline bool has_dates(TimeKind kind) {
  return kind == TimeKind::local || kind == TimeKind::utc;
}

/// Whether a step of the one kind means anything for the other.
inline bool steps_compare(TimeKind one, TimeKind other) {
  return one == other || (has_dates(one) && has_dates(other));
}

/// As outputs write it: 2021-01-31T00:05:00, with any fraction of a second, and Z for UTC.
std::string time_text(std::int64_t ticks, TimeKind kind);

/// "5 min", or a plain number where the times are no dates.
std::string length_text(std::int64_t ticks, TimeKind kind);

/// For a message: "times with no zone".
std::string_view describe(TimeKind kind);

/// When each row of a series was taken.
struct Timeline {
  TimeKind kind = TimeKind::row_number;
  /// Nanoseconds since 1970, or billionths of a `number`. Empty for row numbers.
  std::vector<std::int64_t> ticks;

  /// Rows that are evenly spaced.
  struct Run {
    std::size_t end_row = 0;
    std::int64_t last = 0;
    std::int64_t step = 0;
  };
  /// In place of `ticks`, for a series that is too long to keep.
  std::vector<Run> runs;

  std::int64_t tick(std::size_t row) const {
    if (!ticks.empty()) return ticks[row];
    return runs.empty() ? static_cast<std::int64_t>(row) * kTicksPerUnit : tick_in_runs(row);
  }
  std::int64_t tick_in_runs(std::size_t row) const;
  /// Adds a row to the runs.
  void extend(std::int64_t time, std::int64_t step);
  std::string format(std::size_t row) const;
  /// The median time between rows; 0 unless the times are dates.
  double step_seconds() const;
};

/// By this computer's clock, in UTC.
std::int64_t ticks_now();

/// `to - from`, which may not fit an integer.
double ticks_between(std::int64_t from, std::int64_t to);

/// The median distance between neighbouring ticks that differ; 0 if none do.
double median_step(std::span<const std::int64_t> ticks);

}  // namespace mscred
