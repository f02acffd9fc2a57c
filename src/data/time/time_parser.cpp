#include "data/time/time_parser.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <utility>

#include "core/large_buffer.h"
#include "core/text.h"
#include "data/refuse.h"
#include "data/table/cell.h"

namespace mscred {
namespace {

// Spreadsheets write a time as the days since 1899-12-30.

/// Whether all would be dates from 1982 to 2091. The seconds since midnight can look the same.
bool may_be_spreadsheet_days(std::span<const double> numbers) {
  return std::ranges::all_of(numbers, [](double day) { return day >= 30'000 && day <= 70'000; });
}

/// Whether a step of this many days is a round time, though it is no round number.
bool is_clock_step(double days) {
  // Longer ones, such as 0.125 for three hours, are round numbers too.
  constexpr auto kSeconds = std::to_array<double>(
      {1, 2, 3, 5, 10, 15, 20, 30, 60, 120, 180, 300, 600, 900, 1200, 1800, 3600, 7200});
  return std::ranges::any_of(
      kSeconds, [&](double seconds) { return std::abs(days * 86'400 / seconds - 1) < 0.02; });
}

/// As ticks, rounded to what their few decimals stand for. `step_seconds` is 0 if unknown.
std::vector<std::int64_t> spreadsheet_ticks(std::span<const double> days, double step_seconds) {
  constexpr double kDayOf1970 = 25'569;
  // Four decimals miss by up to four seconds.
  const bool coarse = std::ranges::all_of(
      days, [](double day) { return std::abs(day * 1e4 - std::round(day * 1e4)) < 1e-5; });
  std::int64_t grain = step_seconds < 0.9 ? kTicksPerUnit / 1000 : kTicksPerUnit;
  if (coarse && step_seconds > 50) grain = 60 * kTicksPerUnit;
  return mapped(days, [&](double day) -> std::int64_t {
    return std::llround((day - kDayOf1970) * kTicksPerDay / static_cast<double>(grain)) * grain;
  });
}

// Swapping the day and the month moves a date by four weeks at least.
bool is_within_days(std::int64_t expected, std::int64_t time) {
  return std::abs(ticks_between(expected, time)) < 13.0 * kTicksPerDay;
}

bool is_within_last_year(std::int64_t time) {
  const double days = ticks_between(time, ticks_now()) / kTicksPerDay;
  return days > -1 && days < 365;
}

// Monthly rows with the day and the year swapped make no leap, but go back each January.
bool is_uneven(std::span<const std::int64_t> ticks) {
  const double longest = 1.5 * median_step(ticks);
  return std::ranges::adjacent_find(ticks, [&](std::int64_t time, std::int64_t next) {
           return std::abs(ticks_between(time, next)) > longest;
         }) != ticks.end();
}

// With two fields swapped, each midnight is a leap of weeks. The days are sorted, since a long
// layout may start again with each series.
size_t count_leaps(std::span<const std::int64_t> ticks) {
  std::vector<std::int64_t> days;
  for (const std::int64_t tick : ticks) {
    if (days.empty() || days.back() != tick / kTicksPerDay) days.push_back(tick / kTicksPerDay);
  }
  std::ranges::sort(days);
  const double leap = std::max(1.5 * median_step(ticks) / kTicksPerDay, 20.0);
  size_t leaps = 0;
  for (size_t i = 1; i < days.size(); ++i) {
    leaps += static_cast<double>(days[i] - days[i - 1]) > leap ? 1 : 0;
  }
  return leaps;
}

// Nanoseconds per unit if `number` is a time since 1970 between the years 1979 and 2255; else 0.
double epoch_unit(double number) {
  for (const double unit : {1e9, 1e6, 1e3, 1.0}) {
    if (number * unit >= 3e17 && number * unit < 9e18) return unit;
  }
  return 0;
}

// A double has too few digits for nanoseconds since 1970.
long double with_all_digits(double number, const std::string& text) {
  std::int64_t whole = 0;
  const char* const end = text.data() + text.size();
  long double exact = 0;
  if (std::from_chars(text.data(), end, whole).ptr == end) {
    exact = static_cast<long double>(whole);
  } else {
    std::string pointed = text;
    std::ranges::replace(pointed, ',', '.');
    std::from_chars(pointed.data(), pointed.data() + pointed.size(), exact);
  }
  return std::abs(exact - number) <= 1e-15 * std::abs(number) ? exact : number;
}

}  // namespace

TimeParser::TimeParser(Source source)
    : source_(std::move(source)),
      parts_(source_.format.empty() ? DateParts::all : date_parts_of(source_.format)) {
  if (source_.format.empty()) {
    for (const DateOrder order : kDateOrders) readings_.push_back({.order = order});
  }
  readings_.emplace_back();
  if (source_.numeric) cells_.reserve(source_.expected_rows);
}

void TimeParser::add(Field field, size_t line) {
  // A typed time needs no reading. A number does: it may be 20210131, or count days or seconds.
  const bool is_typed = field.is_time() && source_.format.empty();
  std::string scratch;
  const std::string_view text =
      is_typed && !cells_.empty() && !source_.numeric ? "" : spelling(field, scratch);
  if (cells_.empty() && source_.format.empty() && lacks_year(text)) parts_ = DateParts::no_year;
  if (cells_.empty() || source_.numeric) cells_.push_back({std::string(text), line});
  for (Reading& reading : readings_) {
    if (reading.misfit) continue;
    const std::optional<Instant> instant =
        is_typed ? typed_time(field, reading) : parse(text, reading);
    if (!instant) {
      reading.misfit = {spelling(field), line};
      continue;
    }
    if (instant->unclear_zone) {
      refuse_cell({std::string(text), line},
                  "ends in a zone that is unknown or has several meanings. Skip it with %Z, as in "
                  "`time_format` '%Y-%m-%d %H:%M:%S %Z', and name the zone with `timezone`.");
    }
    Timeline& times = reading.times;
    const TimeKind kind = instant->zoned ? TimeKind::utc : TimeKind::local;
    if (times.ticks.empty()) {
      times.kind = kind;
      reserve_large(times.ticks, source_.expected_rows);
    } else if (kind != times.kind) {
      refuse_cell(
          {spelling(field), line},
          fmt::format("has {} offset from UTC, unlike the times above it. Give all or none.",
                      instant->zoned ? "an" : "no"));
    }
    times.ticks.push_back(instant->ticks);
  }
}

std::optional<Instant> TimeParser::typed_time(const Field& field, const Reading& reading) {
  if (!reading.order) return std::nullopt;
  return Instant{field.whole(), field.type() == Field::Type::utc_time};
}

std::vector<std::int64_t> TimeParser::expected_times() const {
  std::vector<std::int64_t> times;
  if (source_.feed && source_.feed->next_time) times.push_back(*source_.feed->next_time);
  if (parts_ == DateParts::no_year)
    times.insert(times.end(), source_.title_dates.begin(), source_.title_dates.end());
  if (source_.feed) times.push_back(ticks_now());
  return times;
}

std::optional<Instant> TimeParser::parse_without_date(std::string_view text,
                                                      Reading& reading) const {
  std::optional<std::int64_t> time;
  if (source_.format.empty()) {
    time = parse_time_of_day(text);
  } else if (const auto instant = parse_time(text, source_.format)) {
    time = instant->ticks;
  }
  if (!time) return std::nullopt;
  const auto& ticks = reading.times.ticks;
  if (!ticks.empty() && ticks.back() - reading.midnight - *time > kTicksPerDay / 2) {
    reading.midnight += kTicksPerDay;
  }
  if (reading.midnight > 100'000 * kTicksPerDay) return std::nullopt;
  return Instant{reading.midnight + *time};
}

std::optional<Instant> TimeParser::parse_without_year(std::string_view text,
                                                      const Reading& reading) const {
  if (source_.format.empty() && !reading.order) return std::nullopt;
  const auto parse_near = [&](std::int64_t time) {
    return parse_time_near(text, source_.format, reading.order.value_or(DateOrder::month_first),
                           time);
  };
  if (!reading.times.ticks.empty()) return parse_near(reading.times.ticks.back());
  for (const std::int64_t expected : expected_times()) {
    const std::optional<Instant> instant = parse_near(expected);
    if (instant && is_within_days(expected, instant->ticks)) return instant;
  }
  return std::nullopt;
}

std::optional<Instant> TimeParser::parse(std::string_view text, Reading& reading) const {
  if (parts_ == DateParts::no_year) return parse_without_year(text, reading);
  if (!source_.format.empty() && parts_ == DateParts::all) return parse_time(text, source_.format);
  if (!reading.order) return parse_without_date(text, reading);
  const size_t length = reading.last_date.size();
  if (length > 0 && text.size() > length && !is_digit(text[length]) &&
      text.starts_with(reading.last_date)) {
    text.remove_prefix(length);
  } else {
    const std::string_view whole = text;
    const std::optional<std::int64_t> days = take_date(text, *reading.order);
    if (!days) return std::nullopt;
    reading.last_date = whole.substr(0, whole.size() - text.size());
    reading.midnight = *days * kTicksPerDay;
  }
  std::optional<Instant> instant = parse_clock(text);
  if (instant) instant->ticks += reading.midnight;
  return instant;
}

Timeline TimeParser::finish(std::span<const double> numbers, std::vector<std::string>& notes) {
  Reading& orderless = readings_.back();
  const auto rows_read = [](const Reading& reading) { return reading.times.ticks.size(); };
  if (parts_ == DateParts::no_year &&
      rows_read(*std::ranges::max_element(readings_, {}, rows_read)) == 0) {
    refuse_cell(cells_[0],
                fmt::format("{} no year. Add it to the times, or put a line with the first row's "
                            "date, such as 2021-01-31, above the header. To take the rows as they "
                            "stand, name the column in `ignore`.",
                            source_.format.empty() ? "has" : "is read by a `time_format` with"));
  }
  if (!source_.format.empty()) {
    if (!orderless.misfit) {
      return parts_ == DateParts::none ? count_from_midnight(orderless, notes)
                                       : std::move(orderless.times);
    }
    refuse_cell(*orderless.misfit,
                fmt::format("does not fit `time_format` {}.", quote(source_.format)));
  }
  std::vector<Reading> dated;
  for (Reading& reading : readings_) {
    const auto same = [&](const Reading& other) {
      return other.times.ticks == reading.times.ticks;
    };
    if (reading.order && !reading.misfit && std::ranges::none_of(dated, same)) {
      dated.push_back(std::move(reading));
    }
  }
  if (!dated.empty()) return choose_order(std::move(dated), notes);
  if (!numbers.empty()) {
    Timeline times = read_numbers(numbers);
    convert_serial_dates(numbers, times, notes);
    return times;
  }
  if (!orderless.misfit) return count_from_midnight(orderless, notes);
  const Reading& furthest = *std::ranges::max_element(readings_, {}, rows_read);
  refuse_cell(furthest.misfit.value_or(cells_[0]),
              rows_read(furthest) > 0
                  ? "is not a time like those above it. Correct or remove the line."
                  : "is not a time in a known form. Describe it with `time_format`, such as "
                    "'%d/%m/%Y %H:%M', or choose another column with `time_column`.");
}

Timeline TimeParser::count_from_midnight(Reading& reading, std::vector<std::string>& notes) const {
  notes.emplace_back("the times have no date, so they count seconds from the first midnight.");
  continue_feed(reading.times.ticks);
  return {TimeKind::number, std::move(reading.times.ticks)};
}

void TimeParser::continue_feed(std::vector<std::int64_t>& ticks) const {
  if (!source_.feed || !source_.feed->next_time) return;
  const double days = ticks_between(ticks[0], *source_.feed->next_time) / kTicksPerDay;
  if (days < 0 || days > 1000) return;
  for (std::int64_t& tick : ticks) tick += std::llround(days) * kTicksPerDay;
}

Timeline TimeParser::choose_order(std::vector<Reading> readings,
                                  std::vector<std::string>& notes) const {
  if (readings.size() == 1) return std::move(readings[0].times);
  for (const std::int64_t expected : expected_times()) {
    const auto fits = [&](const Reading& reading) {
      return is_within_days(expected, reading.times.ticks[0]);
    };
    if (std::ranges::count_if(readings, fits) == 1)
      return std::move(std::ranges::find_if(readings, fits)->times);
  }
  const auto leaps = mapped(readings, [](const Reading& reading) {
    return std::pair(count_leaps(reading.times.ticks), is_uneven(reading.times.ticks));
  });
  const auto best = static_cast<size_t>(std::ranges::min_element(leaps) - leaps.begin());
  std::vector<std::string> steadiest;
  std::vector<std::string> others;
  for (size_t i = 0; i < readings.size(); ++i) {
    (leaps[i] == leaps[best] ? steadiest : others)
        .push_back(fmt::format(
            "{} (`time_format` '{}')", readings[i].times.format(0).substr(0, 10),
            date_format(cells_[0].text, readings[i].order.value_or(DateOrder::year_first))));
  }
  if (steadiest.size() > 1) {
    // One day of "15-Dec-26" is this year's export from a spreadsheet, and not one of 2015.
    const auto usual = std::ranges::find(readings, DateOrder::day_first, &Reading::order);
    if (usual != readings.end() && is_within_last_year(usual->times.ticks[0]) &&
        date_format(cells_[0].text, DateOrder::day_first).find("%b") != kNowhere)
      return std::move(usual->times);
    refuse_cell(cells_[0],
                fmt::format("may be {}, and no other row settles it. Add the one that is meant.",
                            fmt::join(steadiest, " or ")));
  }
  add_note(notes, "read {} as {}, which gives steadier steps than {}.", quote(cells_[0].text),
           steadiest[0], fmt::join(others, " or "));
  return std::move(readings[best].times);
}

Timeline TimeParser::read_numbers(std::span<const double> numbers) const {
  const double unit = epoch_unit(numbers[0]);
  Timeline times{.kind = unit > 0 ? TimeKind::utc : TimeKind::number};
  reserve_large(times.ticks, numbers.size());
  for (size_t row = 0; row < numbers.size(); ++row) {
    const auto ticks =
        to_ticks(with_all_digits(numbers[row], cells_[row].text) * (unit > 0 ? unit : 1e9));
    if (!ticks || (unit > 0 && epoch_unit(numbers[row]) != unit)) {
      refuse_cell(cells_[row],
                  "is not a time in the range that can be read. Correct it, or take the rows "
                  "without times by naming the column in `ignore`.");
    }
    times.ticks.push_back(*ticks);
  }
  return times;
}

/// Whether numbers that may be a spreadsheet's days are. They are `step` apart, or 0 if there is
/// one.
bool TimeParser::counts_days(double step) const {
  if (lower_case(source_.column).find("dat") != std::string::npos) return true;
  const Alignment* const learnt = source_.learnt;
  if (learnt == nullptr || learnt->kind == TimeKind::row_number)
    return !source_.feed && is_clock_step(step);
  if (!has_dates(learnt->kind)) return false;
  // A feed goes on as it began.
  if (source_.feed && source_.feed->next_time)
    return epoch_unit(static_cast<double>(*source_.feed->next_time)) == 1;
  const double as_seconds = step * kTicksPerUnit / static_cast<double>(learnt->step);
  return step == 0 || std::abs(std::log(as_seconds * 86'400)) < std::abs(std::log(as_seconds));
}

void TimeParser::convert_serial_dates(std::span<const double> numbers, Timeline& times,
                                      std::vector<std::string>& notes) const {
  if (!may_be_spreadsheet_days(numbers)) return;
  const double step = median_step(times.ticks) / kTicksPerUnit;
  if (!counts_days(step)) {
    add_note(notes,
             "read times such as {} as plain numbers. If they are a spreadsheet's "
             "dates, name the column \"date\".",
             quote(cells_[0].text));
    return;
  }
  double seconds = step * 86'400;
  if (step == 0 && source_.learnt != nullptr && has_dates(source_.learnt->kind))
    seconds = static_cast<double>(source_.learnt->step) / kTicksPerUnit;
  times = {TimeKind::local, spreadsheet_ticks(numbers, seconds)};
  add_note(notes, "read {} as a spreadsheet's date, {}.", quote(cells_[0].text), times.format(0));
}

void TimeParser::refuse_cell(const Place& cell, std::string_view fault) const {
  const std::string where =
      source_.column.empty() ? "the time column" : "column " + quote(source_.column);
  if (cell.text.empty()) {
    refuse("{}, line {}: {} is empty. Fill in the time or remove the line.", source_.file,
           cell.line, where);
  }
  refuse("{}, line {}: {} in {} {}", source_.file, cell.line, quote(cell.text), where, fault);
}

}  // namespace mscred
