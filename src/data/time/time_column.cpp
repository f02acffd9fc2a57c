#include "data/time/time_column.h"

#include <algorithm>

#include "core/text.h"
#include "data/refuse.h"
#include "data/table/cell.h"
#include "data/time/time_text.h"

namespace mscred {
namespace {

constexpr std::string_view kHourNames =
    "|hour|hr|hh|hour ending|hour_ending|hour of day|hour_of_day|stunde|uur|";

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
  const bool untimed_model = options.learnt && options.learnt->kind == TimeKind::row_number;
  if (column == 0 && !untimed_model && lacks_year(layout.first_rows[0].field(column)))
    return 3 + named;
  if (named > 0) return 2;
  const bool first_numbers = column == 0 && content == Content::numbers;
  return first_numbers && may_be_time_name(name) && rises(layout, column) ? 1 : 0;
}

// Beside a time of day, spreadsheets still write the date with its midnight.
std::string_view without_midnight(std::string_view date) {
  const size_t colon = date.find(':');
  if (colon == kNowhere) return date;
  const size_t start = date.find_last_of(" T", colon);
  if (start == kNowhere) return date;
  const std::optional<Instant> clock = parse_clock(date.substr(start));
  const bool midnight = clock && clock->ticks == 0 && !clock->zoned && !clock->unclear_zone;
  return midnight ? date.substr(0, start) : date;
}

bool holds_dates_alone(const Layout& layout, size_t column) {
  const auto has_clock = [column](const Record& row) {
    const std::string date(without_midnight(row.field(column)));
    return is_dated(date) && !is_date_alone(date);
  };
  // 20210131 is also a number.
  const bool dates =
      layout.contents[column] == Content::dates ||
      (is_time_name(layout.names[column]) && is_dated(layout.first_rows[0].field(column)));
  return dates && std::ranges::none_of(layout.first_rows, has_clock);
}

bool counts_up_to(const Layout& layout, size_t column, double most) {
  return layout.contents[column] == Content::numbers &&
         std::ranges::none_of(layout.first_rows, [&](const Record& row) {
           const Cell cell = parse_cell(row.field(column));
           return cell.mark != Mark::none || cell.value < 0 || cell.value > most;
         });
}

// The columns that hold the time of day which `date` lacks.
std::vector<size_t> find_clock(const Layout& layout, size_t date, std::span<const size_t> free) {
  if (!holds_dates_alone(layout, date)) return {};
  const auto find = [&](auto fits) -> std::optional<size_t> {
    const auto at = std::ranges::find_if(free, fits);
    return at == free.end() ? std::nullopt : std::optional(*at);
  };
  const auto whole = find([&](size_t i) { return layout.contents[i] == Content::times_of_day; });
  if (whole) return {*whole};
  const auto hour = find([&](size_t i) {
    return (is_one_of(layout.names[i], kHourNames) || is_time_name(layout.names[i])) &&
           counts_up_to(layout, i, 24);
  });
  if (!hour) return {};
  const auto minute = find([&](size_t i) {
    return is_one_of(layout.names[i], "|minute|minuto|") && counts_up_to(layout, i, 59);
  });
  return minute ? std::vector{*hour, *minute} : std::vector{*hour};
}

/// With four digits for the year, which a version's number has not.
void find_dates(std::string_view text, std::vector<std::int64_t>& dates) {
  constexpr size_t kLongestDate = 40;
  for (; !text.empty(); take_while(text, [](char c) { return is_letter(c) || is_digit(c); })) {
    take_while(text, [](char c) { return !is_letter(c) && !is_digit(c); });
    for (const DateOrder order : kDateOrders) {
      std::string_view rest = text.substr(0, kLongestDate);
      std::string format;
      const auto days = take_date(rest, order, &format);
      if (days && format.find('Y') != kNowhere) dates.push_back(*days * kTicksPerDay);
    }
  }
}

std::vector<std::int64_t> title_dates(const Layout& layout) {
  constexpr size_t kLongestTitle = 200;
  std::vector<std::int64_t> dates;
  for (const Record& title : layout.titles) {
    for (const std::string_view field : title.fields)
      find_dates(field.substr(0, kLongestTitle), dates);
  }
  return dates;
}

}  // namespace

TimeColumns find_time_columns(const Layout& layout, const ReadOptions& options,
                              const std::string& file) {
  const std::vector<std::string>& names = layout.names;
  std::vector<size_t> free;
  for (size_t column = 0; column < names.size(); ++column) {
    if (!is_listed(options.ignore, names[column]) && !is_listed(options.wanted, names[column])) {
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
    refuse("{} has no column {}, which `time_column` names. The closest is {}.", file,
           quote(options.time_column), quote(closest_name(options.time_column, names)));
  }
  if (!found.main) {
    if (options.time_format.empty()) return found;
    refuse("{} has no column that fits `time_format` {}; line {} starts with {}.", file,
           quote(options.time_format), layout.first_rows[0].line,
           quote(layout.first_rows[0].field(0)));
  }
  if (layout.contents[*found.main] == Content::times_of_day) {
    for (const size_t other : free) {
      if (holds_dates_alone(layout, other)) return {other, {*found.main}};
    }
  }
  found.clock = find_clock(layout, *found.main, free);
  found.title_dates = title_dates(layout);
  return found;
}

Field time_field(std::span<const Field> row, const TimeColumns& columns, std::string& joined) {
  const Field main = row[columns.main.value_or(0)];
  if (columns.clock.empty()) return main;
  joined = without_midnight(spelling(main));
  for (const size_t column : columns.clock) {
    joined += column == columns.clock[0] ? ' ' : ':';
    joined += spelling(row[column]);
  }
  return Field(joined);
}

}  // namespace mscred
