#include "data/time/time_text.h"

#include <cctz/time_zone.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "data/table/cell.h"

namespace mscred {
namespace {

using std::size_t;

std::optional<Instant> parse_exactly(const std::string& text, const std::string& format) {
  // Integer nanoseconds would overflow inside cctz for a year such as 9999.
  cctz::time_point<std::chrono::duration<long double, std::nano>> time;
  if (!cctz::parse(format, text, cctz::utc_time_zone(), &time)) return std::nullopt;
  const auto ticks = to_ticks(time.time_since_epoch().count());
  if (!ticks) return std::nullopt;
  const auto holds = [&](const char* piece) { return format.find(piece) != kNowhere; };
  return Instant{*ticks, std::ranges::any_of(std::array{"%Ez", "%s", "UTC", "GMT"}, holds) ||
                             (format.ends_with('Z') && !format.ends_with("%Z"))};
}

// ISO 8601 allows a comma before a fraction of a second; cctz does not.
std::string with_decimal_point(std::string_view text) {
  std::string changed(text);
  const size_t colon = changed.find(':');
  const size_t comma = changed.find(',', colon);
  if (comma != kNowhere) changed[comma] = '.';
  return changed;
}

}  // namespace

std::optional<Instant> parse_time(std::string_view text, DateOrder order) {
  const std::optional<std::int64_t> days = take_date(text, order);
  if (!days) return std::nullopt;
  std::optional<Instant> instant = parse_clock(text);
  if (instant) instant->ticks += *days * kTicksPerDay;
  return instant;
}

std::optional<Instant> parse_time(std::string_view text, std::string format) {
  for (const DateOrder order : kDateOrders) {
    if (date_format(text, order) == format) return parse_time(text, order);
  }
  // In cctz's own spelling, these also take fractions and offsets with a colon.
  replace_all(format, "%T", "%H:%M:%S");
  replace_all(format, "%S.%f", "%S");
  replace_all(format, "%S,%f", "%S");
  replace_all(format, "%S", "%E*S");
  replace_all(format, "%f", "%E*f");
  replace_all(format, "%z", "%Ez");
  if (format.find("%Y%m") != kNowhere) replace_all(format, "%Y", "%E4Y");
  const auto instant = parse_exactly(std::string(text), format);
  return instant ? instant : parse_exactly(with_decimal_point(text), format);
}

bool is_dated(std::string_view text) {
  return std::ranges::any_of(kDateOrders,
                             [&](DateOrder order) { return parse_time(text, order).has_value(); });
}

std::optional<std::int64_t> parse_time_of_day(std::string_view text) {
  // A bare hour needs its AM or PM to be told from a number.
  const bool marked = text.find(':') != kNowhere || text.ends_with('M') || text.ends_with('m');
  if (!marked || !is_digit(text[0])) return std::nullopt;
  const std::optional<Instant> instant = parse_clock(text);
  return instant && !instant->unclear_zone ? std::optional(instant->ticks) : std::nullopt;
}

std::string date_format(std::string_view text, DateOrder order) {
  std::string format;
  return take_date(text, order, &format) ? format : "";
}

std::optional<std::int64_t> to_ticks(long double nanoseconds) {
  if (std::isnan(nanoseconds) || std::abs(nanoseconds) > 9.215e18L) return std::nullopt;
  return std::llround(nanoseconds);
}

DateParts date_parts_of(std::string_view format) {
  DateParts parts = DateParts::none;
  for (auto at = format.find('%'); at != kNowhere; at = format.find('%', at + 1)) {
    at = format.find_first_not_of("EO*0123456789-_", at + 1);
    if (at == kNowhere) break;
    if (std::string_view("YyGgCFDcxs").find(format[at]) != kNowhere) return DateParts::all;
    if (std::string_view("mbBhdej").find(format[at]) != kNowhere) parts = DateParts::no_year;
  }
  return parts;
}

bool lacks_year(std::string_view text) {
  constexpr int kLeapYear = 2000;
  return parse_time_in_year(text, DateOrder::day_first, kLeapYear) ||
         parse_time_in_year(text, DateOrder::month_first, kLeapYear);
}

std::optional<Instant> parse_time_near(std::string_view text, const std::string& format,
                                       DateOrder order, std::int64_t near) {
  using namespace std::chrono;
  const int middle{year_month_day(sys_days(floor<days>(nanoseconds(near)))).year()};
  for (const int year : {middle, middle + 1, middle - 1}) {
    const std::optional<Instant> instant =
        format.empty() ? parse_time_in_year(text, order, year)
                       : parse_time(fmt::format("{} {}", year, text), "%Y " + format);
    if (instant && std::abs(ticks_between(near, instant->ticks)) <= 183.0 * kTicksPerDay)
      return instant;
  }
  return std::nullopt;
}

}  // namespace mscred
