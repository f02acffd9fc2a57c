#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace mscred::sources {

// Of one request, or one page of a query.
inline constexpr std::size_t kMostUnpackedBytes = std::size_t{32} << 20U;
inline constexpr std::size_t kMostSeriesInBatch = 100'000;
inline constexpr std::size_t kMostReadingsInBatch = 2'000'000;
inline constexpr std::size_t kLongestSeriesName = 1000;

struct Point {
  std::int64_t time = 0;  ///< nanoseconds since 1970, in UTC
  double value = 0;

  bool operator==(const Point&) const = default;
};

using Series = std::vector<Point>;
/// By name. Their points may come in any order.
using Signals = std::map<std::string, Series>;

/// Readings of any streams, as a monitoring system sends them.
class SeriesBatch {
 public:
  /// Null, with a skip, for a name that is too long. Both throw `TooLarge` beyond the limits.
  Series* series(const std::string& stream, const std::string& signal);
  /// A value that is not finite is no reading, which is also how Prometheus ends a series.
  void add(Series* series, Point point);

  /// Counts a malformed message. Only the first one's reason is kept.
  template <class... Arguments>
  void skip(fmt::format_string<Arguments...> reason, Arguments&&... arguments) {
    if (skipped++ == 0) fault = fmt::format(reason, std::forward<Arguments>(arguments)...);
  }

  std::map<std::string, Signals> streams;
  std::size_t skipped = 0;
  std::string fault;
  /// Where a history is being fetched: the time up to which that goes, and whether this is its end.
  std::optional<std::int64_t> present;
  bool more_follows = false;

 private:
  std::size_t series_ = 0;
  std::size_t readings_ = 0;
};

/// `count` units of so many nanoseconds; none if no time can hold that.
std::optional<std::int64_t> ticks_of(std::int64_t count, std::int64_t unit);
inline constexpr std::int64_t kMillisecond = 1'000'000;

}  // namespace mscred::sources
