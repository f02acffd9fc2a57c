#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "data/time/timeline.h"
#include "formats/time_names.h"

namespace mscred {

enum class DateOrder : std::uint8_t { year_first, day_first, month_first };

inline constexpr std::array<DateOrder, 3> kDateOrders{DateOrder::year_first, DateOrder::day_first,
                                                      DateOrder::month_first};

struct Instant {
  std::int64_t ticks = 0;     ///< nanoseconds since 1970
  bool zoned = false;         ///< The text gave its zone, so the ticks are in UTC.
  bool unclear_zone = false;  ///< It gave one such as IST, which the ticks leave out.
};

/// A date, with a time of day and an offset or without.
std::optional<Instant> parse_time(std::string_view text, DateOrder order);

/// `format` is as for strptime. It may stop after the date, and so only settle the date's order.
std::optional<Instant> parse_time(std::string_view text, std::string format);

/// Whether it is a date in any order.
bool is_dated(std::string_view text);
/// Whether it is one with no time of day.
inline bool is_date_alone(const std::string& text) {
  return is_dated(text + " 12:00");
}

/// Nanoseconds since midnight.
std::optional<std::int64_t> parse_time_of_day(std::string_view text);

/// The strptime format of the date that `text` starts with, such as %d/%m/%Y; empty if it has none.
std::string date_format(std::string_view text, DateOrder order);

/// Rounds; empty if the result does not fit, as for a year before 1679 or after 2261.
std::optional<std::int64_t> to_ticks(long double nanoseconds);

// The grammar of dates and clocks whose format nobody has named, in calendar_text.cpp.

/// Removes the date that `text` starts with, and returns its days since 1970. `format`, if given,
/// receives its strptime format.
std::optional<std::int64_t> take_date(std::string_view& text, DateOrder order,
                                      std::string* format = nullptr);

/// A day and a month with a time of day, such as "Sep 21 08:15:03".
std::optional<Instant> parse_time_in_year(std::string_view text, DateOrder order, int year);

/// All that may follow a date: a time of day, a zone, both or neither. The ticks count from the
/// date's midnight.
std::optional<Instant> parse_clock(std::string_view text);

// Times that are written without their year.

/// The most that a time says of its date.
enum class DateParts : std::uint8_t { none, no_year, all };

/// `format` is as for strptime.
DateParts date_parts_of(std::string_view format);

/// True for "Sep 21 08:15:03" and "21-09 08:15".
bool lacks_year(std::string_view text);

/// In the year that brings it nearest to `near`. `order` applies if `format` is empty.
std::optional<Instant> parse_time_near(std::string_view text, const std::string& format,
                                       DateOrder order, std::int64_t near);

}  // namespace mscred
