#include "data/time_column.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>

#include "core/text.h"
#include "data/cell.h"
#include "data/refuse.h"
#include "data/time_text.h"

namespace mscred {
namespace {

using std::size_t;

constexpr std::int64_t kDay = 86'400'000'000'000;

// A fit to --time-format beats dates, then times of day, then a name alone. 0 is no likeness.
int likeness_to_time(const Layout& layout, size_t column, const ReadOptions& options) {
  const std::string& name = layout.names[column];
  const Content content = layout.contents[column];
  const int named = is_time_name(name) ? 1 : 0;
  if (!options.time_format.empty() &&
      parse_time(layout.first_rows[0].field(column), options.time_format)) {
    return 7 + named;
  }
  if (content == Content::dates) return 5 + named;
  if (content == Content::times_of_day) return column == 0 || named > 0 ? 3 + named : 0;
  if (content == Content::nothing) return 0;
  if (named > 0) return 2;
  const bool first_numbers = column == 0 && content == Content::numbers;
  return first_numbers && may_be_time_name(name) && rises(layout, column) ? 1 : 0;
}

// The times of the cells up to the first that does not fit.
struct Reading {
  Timeline times;
  DateOrder order = DateOrder::year_first;

  size_t size() const { return times.ticks.size(); }
};

[[noreturn]] void refuse_cell(const TimeCells& cells, size_t row, std::string_view fault) {
  const std::string where =
      cells.column.empty() ? "the time column" : "column " + quote(cells.column);
  if (cells.texts[row].empty()) {
    refuse("{}, line {}: {} is empty. Fill in the time or remove the line.", cells.file,
           cells.lines[row], where);
  }
  refuse("{}, line {}: {} in {} {}", cells.file, cells.lines[row], quote(cells.texts[row]), where,
         fault);
}

Reading read_with(const TimeCells& cells,
                  const std::function<std::optional<Instant>(std::string_view)>& parse) {
  Reading reading;
  for (const std::string& text : cells.texts) {
    const std::optional<Instant> instant = parse(text);
    if (!instant) break;
    const TimeKind kind = instant->zoned ? TimeKind::utc : TimeKind::local;
    if (reading.size() > 0 && kind != reading.times.kind) {
      refuse_cell(
          cells, reading.size(),
          fmt::format("has {} offset from UTC, unlike the times above it. Give all or none.",
                      instant->zoned ? "an" : "no"));
    }
    reading.times.kind = kind;
    reading.times.ticks.push_back(instant->ticks);
  }
  return reading;
}

// With day and month swapped, each midnight is a leap of weeks.
size_t count_leaps(const Reading& reading) {
  const auto& ticks = reading.times.ticks;
  const double leap = std::max(1.5 * median_step(ticks), 20.0 * kDay);
  size_t leaps = 0;
  for (size_t row = 1; row < ticks.size(); ++row) {
    leaps += std::abs(ticks_between(ticks[row - 1], ticks[row])) > leap ? 1 : 0;
  }
  return leaps;
}

Timeline choose_order(const TimeCells& cells, std::vector<Reading> readings,
                      std::vector<std::string>& notes) {
  const auto same = [&](const Reading& other) {
    return other.times.ticks == readings[0].times.ticks;
  };
  if (std::ranges::all_of(readings, same)) return std::move(readings[0].times);
  std::ranges::sort(readings, {}, [](const Reading& reading) {
    return std::pair(count_leaps(reading), reading.order);
  });
  const auto describe = [&](size_t i) {
    return fmt::format("{} (--time-format '{}')", readings[i].times.format(0).substr(0, 10),
                       date_format(cells.texts[0], readings[i].order));
  };
  if (count_leaps(readings[0]) == count_leaps(readings[1])) {
    refuse_cell(
        cells, 0,
        fmt::format("may be {} or {}, and no other row settles it. Add the one that is meant.",
                    describe(0), describe(1)));
  }
  notes.push_back(fmt::format("read {} as {}, which gives steadier steps than {}.",
                              quote(cells.texts[0]), describe(0), describe(1)));
  return std::move(readings[0].times);
}

// Nanoseconds per unit if `number` is a time since 1970 between the years 1979 and 2255; else 0.
double epoch_unit(double number) {
  for (const double unit : {1e9, 1e6, 1e3, 1.0}) {
    if (number * unit >= 3e17 && number * unit < 9e18) return unit;
  }
  return 0;
}

Timeline read_numbers(const TimeCells& cells) {
  const double unit = epoch_unit(cells.numbers[0]);
  Timeline times{.kind = unit > 0 ? TimeKind::utc : TimeKind::number};
  for (size_t row = 0; row < cells.numbers.size(); ++row) {
    // A double has too few digits for nanoseconds since 1970.
    std::string text = cells.texts[row];
    std::ranges::replace(text, ',', '.');
    long double exact = 0;
    std::from_chars(text.data(), text.data() + text.size(), exact);
    const double number = cells.numbers[row];
    if (std::abs(exact - number) > 1e-15 * std::abs(number) || std::isnan(number)) exact = number;
    const auto ticks = to_ticks(exact * (unit > 0 ? unit : 1e9));
    if (!ticks || (unit > 0 && epoch_unit(number) != unit)) {
      refuse_cell(cells, row,
                  "is not a time in the range that can be read. Correct it, or take the rows "
                  "without times by naming the column in --ignore.");
    }
    times.ticks.push_back(*ticks);
  }
  return times;
}

// Spreadsheets count days from 1899-12-30. The seconds since midnight can look the same, so only a
// column's name can tell.
void convert_serial_dates(const TimeCells& cells, Timeline& times,
                          std::vector<std::string>& notes) {
  const auto [first, last] = std::ranges::minmax(cells.numbers);
  if (first < 30'000 || last > 70'000) return;
  if (lower_case(cells.column).find("dat") == std::string::npos) {
    notes.push_back(
        fmt::format("read times such as {} as plain numbers. If they are a spreadsheet's "
                    "dates, name the column \"date\".",
                    quote(cells.texts[0])));
    return;
  }
  // Their few decimals miss the whole second.
  const double grain = median_step(times.ticks) * 86'400 < 0.9e9 ? 1e6 : 1e9;
  times.kind = TimeKind::local;
  for (size_t row = 0; row < times.ticks.size(); ++row) {
    times.ticks[row] =
        std::llround((cells.numbers[row] - 25'569) * kDay / grain) * std::llround(grain);
  }
  notes.push_back(
      fmt::format("read {} as a spreadsheet's date, {}.", quote(cells.texts[0]), times.format(0)));
}

Reading read_times_of_day(const TimeCells& cells) {
  std::int64_t last = 0;
  std::int64_t midnight = 0;
  Reading reading = read_with(cells, [&](std::string_view text) -> std::optional<Instant> {
    const auto time = parse_time_of_day(text);
    if (!time) return std::nullopt;
    if (last - *time > kDay / 2) midnight += kDay;
    last = *time;
    if (midnight > 100'000 * kDay) return std::nullopt;
    return Instant{midnight + *time};
  });
  reading.times.kind = TimeKind::number;
  return reading;
}

}  // namespace

TimeColumns find_time_columns(const Layout& layout, const ReadOptions& options,
                              const std::string& file) {
  const std::vector<std::string>& names = layout.names;
  std::vector<size_t> free;
  for (size_t column = 0; column < names.size(); ++column) {
    if (std::ranges::count(options.ignore, names[column]) == 0 &&
        std::ranges::count(options.wanted, names[column]) == 0) {
      free.push_back(column);
    }
  }
  TimeColumns found;
  if (options.time_column.empty()) {
    const auto likeness = [&](size_t column) { return likeness_to_time(layout, column, options); };
    const auto best = std::ranges::max_element(free, {}, likeness);
    if (best != free.end() && likeness(*best) > 0) found.main = *best;
  } else if (const auto at = std::ranges::find(names, options.time_column); at != names.end()) {
    found.main = at - names.begin();
  } else {
    refuse("{} has no column {}, which --time-column names. The closest is {}.", file,
           quote(options.time_column), quote(closest_name(options.time_column, names)));
  }
  if (!found.main) {
    if (options.time_format.empty()) return found;
    refuse("{} has no column that fits --time-format {}; line {} starts with {}.", file,
           quote(options.time_format), layout.first_rows[0].line,
           quote(layout.first_rows[0].field(0)));
  }
  const auto is_pair = [&](size_t date, size_t clock) {
    return layout.contents[date] == Content::dates &&
           layout.contents[clock] == Content::times_of_day &&
           layout.first_rows[0].field(date).find(':') == std::string_view::npos;
  };
  for (const size_t other : free) {
    if (is_pair(*found.main, other)) return {found.main, other};
    if (is_pair(other, *found.main)) return {other, found.main};
  }
  return found;
}

Timeline parse_times(const TimeCells& cells, const std::string& format,
                     std::vector<std::string>& notes) {
  const size_t rows = cells.texts.size();
  if (!format.empty()) {
    Reading reading = read_with(cells, [&](auto text) { return parse_time(text, format); });
    if (reading.size() == rows) return std::move(reading.times);
    refuse_cell(cells, reading.size(),
                fmt::format("does not fit --time-format {}.", quote(format)));
  }
  std::vector<Reading> whole;
  size_t furthest = 0;
  for (const DateOrder order : kDateOrders) {
    Reading reading = read_with(cells, [order](auto text) { return parse_time(text, order); });
    reading.order = order;
    furthest = std::max(furthest, reading.size());
    if (reading.size() == rows) whole.push_back(std::move(reading));
  }
  if (!whole.empty()) return choose_order(cells, std::move(whole), notes);
  if (!cells.numbers.empty()) {
    Timeline times = read_numbers(cells);
    convert_serial_dates(cells, times, notes);
    return times;
  }

  Reading clock = read_times_of_day(cells);
  if (clock.size() == rows) {
    notes.emplace_back("the times have no date, so they count seconds from the first midnight.");
    return std::move(clock.times);
  }
  furthest = std::max(furthest, clock.size());
  refuse_cell(cells, furthest,
              furthest > 0 ? "is not a time like those above it. Correct or remove the line."
                           : "is not a time in a known form. Describe it with --time-format, such "
                             "as '%d/%m/%Y %H:%M', or choose another column with --time-column.");
}

}  // namespace mscred
