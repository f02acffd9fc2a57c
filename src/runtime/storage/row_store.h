#pragma once

// The tables of results, and of the sums that trends are drawn from.

#include <span>

#include "runtime/storage/reading_store.h"
#include "sensors/scoring/expectation.h"
#include "sensors/scoring/monitor.h"

namespace mscred::runtime {

inline constexpr std::int64_t kMinute = 60;
inline constexpr std::int64_t kHour = 3600;
inline constexpr std::int64_t kDay = 24 * kHour;
inline constexpr std::array kActivitySeconds{kMinute, kHour, kDay};
/// A reading that is this late still changes the results.
inline constexpr std::int64_t kRescoredTicks = 8 * kTicksPerDay;

struct ScoredRow {
  RowResult result;
  double threshold = 1;
  Sample bands;  ///< It has no readings unless the model has bands.
  std::int64_t concern = 0;
};

/// `places` are the stream's, for each of the expectations. They are rounded to what a chart shows.
Sample band_sample(std::int64_t time, std::span<const Expectation> expected,
                   std::span<const size_t> places);

/// A time as charts and queries count it: milliseconds since 1970, or else the plain number.
double chart_time(std::int64_t ticks, TimeKind kind);
/// The ticks that such a number stands for, within a rounding error that goes in `direction`.
std::int64_t ticks_of_chart_time(double time, TimeKind kind, int direction);
/// A result with its "at".
Json charted_result(const RowResult& result, TimeKind kind);
/// Where a row stands in trends, in seconds: at its own time, or without a date at its arrival.
std::int64_t moment_of(std::int64_t ticks, TimeKind kind);
/// The start of the bucket of `seconds` that holds a moment.
std::int64_t bucket_of(std::int64_t moment, std::int64_t seconds);

std::optional<std::int64_t> newest_time(Sql& sql, std::int64_t stream);
/// Of the last row that has values.
std::optional<std::int64_t> newest_sound_time(Sql& sql, std::int64_t stream);
/// Of the rows in which the machine was off.
std::vector<std::int64_t> off_times(Sql& sql, std::int64_t stream, TimeSpan span);

/// Makes these the rows of the span, with their bands and sums. A row whose time is there already
/// keeps its id. Returns by how many the rows have grown.
std::int64_t replace_rows(Sql& sql, std::int64_t stream, TimeKind kind, TimeSpan span,
                          std::span<const ScoredRow> rows);
/// With their readings and bands, but not their sums. Returns how many there were.
std::int64_t delete_history(Sql& sql, std::int64_t stream, TimeSpan span);
/// Those from this moment on.
void delete_activity(Sql& sql, std::int64_t stream, std::int64_t moment);

struct StoredRow {
  std::int64_t id = 0;
  RowResult result;
  std::int64_t concern = 0;
};

/// The last `count` of the span, the oldest first.
std::vector<StoredRow> last_rows(Sql& sql, std::int64_t stream, TimeSpan span, size_t count);
/// The time of the last of at most `count` rows after a time; that time if there are none.
std::int64_t time_after_rows(Sql& sql, std::int64_t stream, std::int64_t time, size_t count);
size_t count_rows(Sql& sql, std::int64_t stream, TimeSpan span, size_t most);
/// Of a query that selects all columns of `rows`.
RowResult result_at(const Cursor& row);

/// Of the last `rows` up to a time.
double median_score(Sql& sql, std::int64_t stream, std::int64_t until, int rows);
/// The signal that led at least `alarms` of an event's last `rows`; empty if none did.
std::string recent_leader(Sql& sql, std::int64_t stream, const LiveEvent& live, int rows,
                          int alarms);

}  // namespace mscred::runtime
