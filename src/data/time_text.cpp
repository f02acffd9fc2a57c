#include "data/time_text.h"

#include <cctz/time_zone.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <vector>

#include "data/cell.h"

namespace mscred {
namespace {

using std::size_t;

constexpr std::string_view kTimeWords =
    "|time|times|timestamp|datetime|date|epoch|unixtime|elapsed|zeit|zeitstempel|zeitpunkt|"
    "uhrzeit|datum|fecha|hora|tiempo|heure|temps|tijd|tid|";
constexpr std::string_view kTimeUnits =
    "|s|sec|secs|second|seconds|ms|millis|milliseconds|us|ns|min|minutes|h|hours|days|";
constexpr std::string_view kTimeQualifiers = "|stamp|unix|utc|gmt|local|in|and|";

bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool is_separator(char c) {
  return std::string_view("-/., ").find(c) != kNowhere;
}

// Removes the run of matching characters that `text` starts with, and returns it.
std::string_view take(std::string_view& text, bool (*matches)(char)) {
  const std::string_view run(text.begin(), std::ranges::find_if_not(text, matches));
  text.remove_prefix(run.size());
  return run;
}

// Removes the field that `text` starts with. `field` is y, m or d.
std::string_view take_field_format(std::string_view& text, char field) {
  if (field == 'm' && !take(text, is_letter).empty()) return "%b";
  const size_t digits = take(text, is_digit).size();
  if (field == 'y' && digits == 4) return "%Y";
  if (field == 'y') return digits == 2 ? "%y" : "";
  if (digits == 0 || digits > 2) return "";
  return field == 'm' ? "%m" : "%d";
}

std::string take_date_format(std::string_view& text, DateOrder order) {
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  if (digits == 8 || digits == 12 || digits == 14) {
    const bool recent = text.starts_with("19") || text.starts_with("20");
    text.remove_prefix(8);
    return recent && order == DateOrder::year_first ? "%E4Y%m%d" : "";
  }
  constexpr std::array<std::string_view, 3> kFields{"ymd", "dmy", "mdy"};
  std::string format;
  for (const char field : kFields[static_cast<size_t>(order)]) {
    if (!format.empty()) format += take(text, is_separator);
    const std::string_view piece = take_field_format(text, field);
    if (piece.empty()) return "";
    format += piece;
  }
  // 31-Jan-21 is how spreadsheets write a day first.
  return format.starts_with("%y") && format.find("%b") != kNowhere ? "" : format;
}

// The format of what follows a date. cctz finds out whether the text really fits it.
std::string clock_format(std::string_view text) {
  std::string format(
      take(text, [](char c) { return c == ' ' || c == 'T' || c == ',' || c == '_'; }));
  const std::string_view clock =
      take(text, [](char c) { return is_digit(c) || c == ':' || c == '.'; });
  const auto colons = std::ranges::count(clock, ':');
  take(text, [](char c) { return c == ' '; });
  const bool half_days = is_one_of(text.substr(0, 2), "|am|pm|");
  if (!clock.empty()) format += half_days ? "%I" : "%H";
  if (colons > 0) format += colons == 1 ? ":%M" : ":%M:%E*S";
  if (colons == 0 && clock.size() > 2) format += clock.size() == 4 ? "%M" : "%M%E*S";
  if (half_days) format += " %p";
  for (const std::string zone : {" UTC", " GMT"}) {
    if (text.find(zone.substr(1)) != kNowhere) format += zone;
  }
  // Without a time of day, "-05" is more likely an hour than an offset.
  if (!clock.empty() && text.find_first_of("+-Zz") != kNowhere) format += " %Ez";
  return format;
}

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

std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words;
  while (!name.empty()) {
    const auto word = take(name, [](char c) { return is_letter(c) || is_digit(c) || (c & 0x80); });
    if (word.empty()) {
      name.remove_prefix(1);
    } else {
      words.push_back(lower_case(word));
    }
  }
  return words;
}

}  // namespace

std::optional<Instant> parse_time(std::string_view text, DateOrder order) {
  const std::string whole = with_decimal_point(text);
  std::string_view rest = whole;
  const std::string date = take_date_format(rest, order);
  return date.empty() ? std::nullopt : parse_exactly(whole, date + clock_format(rest));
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

std::optional<std::int64_t> parse_time_of_day(std::string_view text) {
  if (text.find(':') == kNowhere) return std::nullopt;
  const std::string clock = with_decimal_point(text);
  const auto instant = parse_exactly(clock, clock_format(clock));
  return instant ? std::optional(instant->ticks) : std::nullopt;
}

std::string date_format(std::string_view text, DateOrder order) {
  return take_date_format(text, order);
}

std::optional<std::int64_t> to_ticks(long double nanoseconds) {
  if (std::isnan(nanoseconds) || std::abs(nanoseconds) > 9.215e18L) return std::nullopt;
  return std::llround(nanoseconds);
}

bool is_time_name(std::string_view name) {
  std::vector<std::string> words = words_of(name);
  std::erase_if(words, [](const std::string& word) {
    return is_one_of(word, kTimeUnits) || is_one_of(word, kTimeQualifiers);
  });
  return !words.empty() &&
         std::ranges::all_of(words, [](const auto& word) { return is_one_of(word, kTimeWords); });
}

bool may_be_time_name(std::string_view name) {
  // A capital T is a temperature.
  if (name == "t" || name.starts_with("t ") || is_one_of(name, kTimeUnits)) return true;
  return std::ranges::any_of(words_of(name), [](const std::string& word) {
    return is_one_of(word, kTimeWords) || word == "ts" || word.ends_with("time");
  });
}

}  // namespace mscred
