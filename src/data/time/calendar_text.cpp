#include <algorithm>
#include <array>
#include <chrono>
#include <span>
#include <utility>

#include "data/table/cell.h"
#include "data/time/time_text.h"

namespace mscred {
namespace {

using std::int64_t;
using std::size_t;

constexpr std::array<std::string_view, 12> kMonths{"january",   "february", "march",    "april",
                                                   "may",       "june",     "july",     "august",
                                                   "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdays{"sunday",   "monday", "tuesday", "wednesday",
                                                    "thursday", "friday", "saturday"};

struct ZoneName {
  std::string_view name;
  int hours;
};

// CST, BST and IST are absent, as each means several zones in common use.
constexpr auto kZoneNames = std::to_array<ZoneName>(
    {{"Z", 0},     {"z", 0},     {"UTC", 0},   {"GMT", 0},   {"WET", 0},  {"WEST", 1},
     {"CET", 1},   {"CEST", 2},  {"MEZ", 1},   {"MESZ", 2},  {"EET", 2},  {"EEST", 3},
     {"EST", -5},  {"EDT", -4},  {"MST", -7},  {"MDT", -6},  {"PST", -8}, {"PDT", -7},
     {"AEST", 10}, {"AEDT", 11}, {"NZST", 12}, {"NZDT", 13}, {"JST", 9},  {"KST", 9}});

bool skip(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

void skip_spaces(std::string_view& text) {
  take_while(text, [](char c) { return c == ' '; });
}

std::string_view take_separators(std::string_view& text) {
  return take_while(
      text, [](char c) { return c == '-' || c == '/' || c == '.' || c == ',' || c == ' '; });
}

std::string_view take_digits(std::string_view& text) {
  return take_while(text, [](char c) { return is_digit(c); });
}

int number_of(std::string_view digits) {
  int number = 0;
  for (const char digit : digits) number = 10 * number + (digit - '0');
  return number;
}

// Counts from 1, with 0 for none. Three letters or more stand for the whole name.
int place_among(std::span<const std::string_view> names, std::string_view word) {
  if (word.size() < 3) return 0;
  const std::string lower = lower_case(word);
  const auto at = std::ranges::find_if(names, [&](auto name) { return name.starts_with(lower); });
  return at == names.end() ? 0 : static_cast<int>(at - names.begin()) + 1;
}

struct DateField {
  int value = 0;
  std::string_view format;  ///< empty if the text holds no such field
};

// `field` is y, m or d.
DateField take_date_field(std::string_view& text, char field) {
  const std::string_view digits = take_digits(text);
  if (field == 'm' && digits.empty()) {
    const int month = place_among(kMonths, take_while(text, is_letter));
    return {month, month > 0 ? "%b" : ""};
  }
  if (field == 'y' && digits.size() == 4) return {number_of(digits), "%Y"};
  if (digits.empty() || digits.size() > 2) return {};
  const int value = number_of(digits);
  if (field != 'y') return {value, field == 'm' ? "%m" : "%d"};
  return {value + (value < 69 ? 2000 : 1900), digits.size() == 2 ? "%y" : ""};
}

std::optional<int64_t> days_since_1970(int year, int month, int day) {
  const auto date = std::chrono::year(year) / month / day;
  if (year < 1679 || year > 2261 || !date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count();
}

// 20210131, on which the hour, the minute and the second may follow directly.
bool starts_with_compact_date(std::string_view text) {
  if (text.size() < 8 || !is_digit(text[4])) return false;
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  return digits >= 8 && digits <= 14 && digits % 2 == 0 &&
         (text.starts_with("19") || text.starts_with("20"));
}

bool is_iso_month(std::string_view text) {
  return text.size() == 7 && text[4] == '-' && std::ranges::count_if(text, is_digit) == 6 &&
         (text.starts_with("19") || text.starts_with("20"));
}

std::optional<int64_t> take_date_fields(std::string_view& text, DateOrder order,
                                        std::string* format) {
  if (order == DateOrder::year_first && starts_with_compact_date(text)) {
    const int date = number_of(text.substr(0, 8));
    text.remove_prefix(8);
    if (format != nullptr) *format = "%E4Y%m%d";
    return days_since_1970(date / 10'000, date / 100 % 100, date % 100);
  }
  if (order == DateOrder::year_first && is_iso_month(text)) {
    const std::string_view month = std::exchange(text, text.substr(text.size()));
    if (format != nullptr) *format = "%Y-%m";
    return days_since_1970(number_of(month.substr(0, 4)), number_of(month.substr(5)), 1);
  }
  constexpr std::array<std::string_view, 3> kFields{"ymd", "dmy", "mdy"};
  const std::string_view fields = kFields[static_cast<size_t>(order)];
  DateField year;
  DateField month;
  DateField day;
  for (const char field : fields) {
    const std::string_view separator = field == fields[0] ? "" : take_separators(text);
    DateField& taken = field == 'y' ? year : field == 'm' ? month : day;
    taken = take_date_field(text, field);
    if (taken.format.empty()) return std::nullopt;
    if (format != nullptr) format->append(separator).append(taken.format);
  }
  return days_since_1970(year.value, month.value, day.value);
}

struct Clock {
  int hour = 0;
  int minute = 0;
  int second = 0;
  int64_t nanoseconds = 0;
};

// Removes `mark` and the digits after it, if there are any.
std::string_view take_digits_after(std::string_view& text, char mark) {
  if (text.size() < 2 || text[0] != mark || !is_digit(text[1])) return {};
  text.remove_prefix(1);
  return take_digits(text);
}

int64_t take_fraction(std::string_view& text) {
  std::string_view digits = take_digits_after(text, '.');
  if (digits.empty()) digits = take_digits_after(text, ',');
  // Some loggers set milliseconds off with a colon.
  if (digits.empty() && text.size() == 4) digits = take_digits_after(text, ':');
  if (digits.empty()) return 0;
  int64_t nanoseconds = number_of(digits.substr(0, 9));
  for (size_t place = digits.size(); place < 9; ++place) nanoseconds *= 10;
  return nanoseconds;
}

// 13, 13:05, 13:05:09.25, 13.05.09, 1305 or 130509.25.
std::optional<Clock> take_clock(std::string_view& text) {
  std::string_view hour = take_digits(text);
  std::string_view minute;
  std::string_view second;
  if (hour.size() == 4 || hour.size() == 6) {
    minute = hour.substr(2, 2);
    second = hour.substr(4);
    hour = hour.substr(0, 2);
  } else {
    const char mark = text.starts_with('.') ? '.' : ':';
    minute = take_digits_after(text, mark);
    second = take_digits_after(text, mark);
    // 13.50 could as well be half past one.
    if (mark == '.' && second.empty()) return std::nullopt;
  }
  if (hour.size() > 2 || minute.size() > 2 || second.size() > 2) return std::nullopt;
  return Clock{number_of(hour), number_of(minute), number_of(second),
               second.empty() ? 0 : take_fraction(text)};
}

// Applies any AM or PM. False if the hour cannot have one.
bool take_half_day(std::string_view& text, Clock& clock) {
  for (const std::string_view mark : {"am", "pm", "a.m.", "p.m."}) {
    if (lower_case(text.substr(0, mark.size())) != mark) continue;
    text.remove_prefix(mark.size());
    if (clock.hour > 12) return false;
    clock.hour = clock.hour % 12 + (mark[0] == 'p' ? 12 : 0);
    break;
  }
  return true;
}

std::optional<int64_t> ticks_since_midnight(const Clock& clock) {
  const int64_t ticks =
      (3600 * clock.hour + 60 * clock.minute + clock.second) * kTicksPerUnit + clock.nanoseconds;
  // 24:00 ends a day, and a leap second is the 60th.
  const bool valid =
      clock.hour < 24 ? clock.minute < 60 && clock.second <= 60 : ticks == kTicksPerDay;
  return valid ? std::optional(ticks) : std::nullopt;
}

// " 13:05:09" and no more, as most files have it, without the grammar's cost.
std::optional<int64_t> usual_clock(std::string_view text) {
  if (text.size() != 9 || (text[0] != ' ' && text[0] != 'T') || text[3] != ':' || text[6] != ':')
    return std::nullopt;
  const auto two_digits = [text](size_t at) {
    return is_digit(text[at]) && is_digit(text[at + 1])
               ? 10 * (text[at] - '0') + (text[at + 1] - '0')
               : 99;
  };
  const Clock clock{two_digits(1), two_digits(4), two_digits(7), 0};
  return ticks_since_midnight(clock);
}

// +2, +02, +0200 or +02:00, in seconds.
std::optional<int> take_offset(std::string_view& text) {
  const bool behind = skip(text, "-");
  if (!behind && !skip(text, "+")) return std::nullopt;
  std::string_view hours = take_digits(text);
  const std::string_view minutes =
      hours.size() == 4 ? hours.substr(2) : take_digits_after(text, ':');
  if (hours.size() == 4) hours.remove_suffix(2);
  if (hours.empty() || hours.size() > 2 || (!minutes.empty() && minutes.size() != 2) ||
      number_of(hours) > 23 || number_of(minutes) > 59) {
    return std::nullopt;
  }
  return (behind ? -60 : 60) * (60 * number_of(hours) + number_of(minutes));
}

bool is_abbreviation(std::string_view text) {
  return text.size() >= 3 && text.size() <= 5 &&
         std::ranges::all_of(text, [](char c) { return c >= 'A' && c <= 'Z'; });
}

// `zone` is the rest of the text, and not empty.
std::optional<Instant> in_utc(int64_t ticks, std::string_view zone) {
  if (is_letter(zone.front()) && is_letter(zone.back())) {
    const auto* known = std::ranges::find(kZoneNames, zone, &ZoneName::name);
    if (known != kZoneNames.end()) return Instant{ticks - kTicksPerHour * known->hours, true};
    if (is_abbreviation(zone)) return Instant{.ticks = ticks, .unclear_zone = true};
  }
  if (!skip(zone, "UTC")) skip(zone, "GMT");
  skip_spaces(zone);
  const std::optional<int> offset = take_offset(zone);
  skip_spaces(zone);
  // Go, JavaScript and Java add the zone's name to the offset.
  const bool ends =
      zone.empty() || is_abbreviation(zone) || zone.starts_with('(') || zone.starts_with('[');
  if (!offset || !ends) return std::nullopt;
  return Instant{ticks - *offset * kTicksPerUnit, true};
}

}  // namespace

std::optional<int64_t> take_date(std::string_view& text, DateOrder order, std::string* format) {
  std::string_view after_weekday = text;
  const int weekday = place_among(kWeekdays, take_while(after_weekday, is_letter));
  if (weekday == 0) return take_date_fields(text, order, format);
  text = after_weekday;
  take_separators(text);
  const std::optional<int64_t> days = take_date_fields(text, order, format);
  if (!days) return std::nullopt;
  const std::chrono::weekday real{std::chrono::sys_days(std::chrono::days(*days))};
  return static_cast<int>(real.c_encoding()) + 1 == weekday ? days : std::nullopt;
}

std::optional<Instant> parse_time_in_year(std::string_view text, DateOrder order, int year) {
  const bool day_first = order == DateOrder::day_first;
  const DateField first = take_date_field(text, day_first ? 'd' : 'm');
  take_separators(text);
  const DateField second = take_date_field(text, day_first ? 'm' : 'd');
  skip(text, ".");
  // Without a clock, 21-09 or Jan-21 could be many things.
  if (first.format.empty() || second.format.empty() || text.find(':') == kNowhere)
    return std::nullopt;
  const std::optional<int64_t> days = day_first ? days_since_1970(year, second.value, first.value)
                                                : days_since_1970(year, first.value, second.value);
  std::optional<Instant> instant = parse_clock(text);
  if (!days || !instant) return std::nullopt;
  instant->ticks += *days * kTicksPerDay;
  return instant;
}

std::optional<Instant> parse_clock(std::string_view text) {
  if (const auto ticks = usual_clock(text)) return Instant{*ticks};
  take_while(text, [](char c) { return c == ' ' || c == 'T' || c == ',' || c == '_'; });
  if (text.empty()) return Instant{};
  // Without a time of day, "-05" is more likely an hour than an offset.
  if (!is_digit(text[0])) return text == "UTC" || text == "GMT" ? in_utc(0, text) : std::nullopt;
  std::optional<Clock> clock = take_clock(text);
  skip_spaces(text);
  if (!clock || (text.size() > 1 && is_letter(text[0]) && !take_half_day(text, *clock))) {
    return std::nullopt;
  }
  const std::optional<int64_t> ticks = ticks_since_midnight(*clock);
  if (!ticks) return std::nullopt;
  skip_spaces(text);
  return text.empty() ? Instant{*ticks} : in_utc(*ticks, text);
}

}  // namespace mscred
