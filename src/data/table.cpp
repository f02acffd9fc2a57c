#include "data/table.h"

#include <algorithm>
#include <optional>

#include "core/text.h"
#include "data/layout.h"
#include "data/refuse.h"
#include "data/text_file.h"
#include "data/time_column.h"
#include "data/time_parser.h"
#include "data/time_text.h"
#include "data/units.h"

namespace mscred {
namespace {

using std::size_t;

constexpr size_t kMaxRows = 50'000'000;
constexpr size_t kMaxCells = 500'000'000;

void check_quotes(const RecordView& row, const Layout& layout, const std::string& file) {
  // Two stray quotes make one field of the rows between them.
  const auto holds_rows = [&](std::string_view field) {
    return layout.names.size() > 2 &&
           std::ranges::count(field, layout.delimiter) + 1 >= std::ssize(layout.names);
  };
  if (row.open_quote || (row.has_line_break && std::ranges::any_of(row.fields, holds_rows))) {
    refuse("{}, line {}: a quote is not closed. Close or remove it.", file, row.line);
  }
}

void check_is_no_header(const RecordView& row, const Layout& layout, const std::string& file) {
  const auto starts_with_digit = [](auto field) { return !field.empty() && is_digit(field[0]); };
  if (std::ranges::any_of(row.fields, starts_with_digit)) return;
  // Searching for every field would take quadratic time in a wide file.
  constexpr size_t kCompared = 8;
  const std::vector<std::string>& header = layout.header.fields;
  const auto is_name = [&](std::string_view field) {
    return !field.empty() && std::ranges::find(header, field) != header.end() &&
           parse_cell(field).is_text();
  };
  const auto first_fields = std::span(row.fields).first(std::min(kCompared, row.fields.size()));
  if (std::ranges::count_if(first_fields, is_name) < 2) return;
  refuse("{}, line {}: the columns change{}. Split the file there and name both parts.", file,
         row.line, std::ranges::is_permutation(row.fields, header) ? " their order" : "");
}

void check_width(const RecordView& row, const Layout& layout, const std::string& file) {
  const size_t width = layout.names.size();
  if (row.fields.size() == width) return;
  // Loggers write a last column of comments only on the rows that have one.
  const size_t least = width - (is_one_of(layout.names.back(), "|comment|comments|") ? 1 : 0);
  if (row.fields.size() < least && !row.ends_line) {
    refuse(
        "{}, line {}: the last line is cut short, with {} of {}. Remove it, or export the file "
        "again.",
        file, row.line, row.fields.size(), counted(width, "field"));
  }
  if (row.fields.size() < least || row.filled_width() > width) {
    const bool too_many = row.filled_width() > width;
    const char* const model = layout.header.fields.empty() ? "" : "the header on ";
    refuse("{}, line {}, has {}, but {}line {} has {}. {}", file, row.line,
           counted(too_many ? row.filled_width() : row.fields.size(), "field"), model,
           layout.header.line, width,
           too_many && layout.delimiter == ','
               ? "Name every column, and put quotes around values that hold a comma."
               : "Correct or remove the line.");
  }
}

// Reserving this many rows spares the columns from doubling their memory as they grow.
size_t estimate_rows(std::string_view text, size_t columns) {
  size_t lines = 0;
  for (const char end : {'\n', '\r'}) {
    for (size_t at = 0; (at = text.find(end, at)) != kNowhere; ++at) ++lines;
    if (lines > 0) break;
  }
  return std::min({lines + 1, text.size() / columns, kMaxCells / columns, kMaxRows});
}

// The place in a row of each of the table's columns. A time that may be a number is one of them.
std::vector<size_t> value_columns(const Layout& layout, const TimeColumns& time, bool numeric) {
  std::vector<size_t> places;
  for (size_t place = 0; place < layout.names.size(); ++place) {
    if (place != time.main && std::ranges::count(time.clock, place) == 0) places.push_back(place);
  }
  if (numeric && time.main) places.push_back(*time.main);
  return places;
}

/// Calls `take` with each row of data, and lists its line in the table.
template <class Take>
void read_rows(const TextFile& file, const Layout& layout, Table& table, const Take& take) {
  const size_t most_rows = std::min(kMaxRows, kMaxCells / layout.names.size());
  Tally remarks;
  RecordReader reader(file.text, layout.delimiter);
  for (RecordView row; reader.next(row);) {
    if (row.line < layout.first_rows[0].line) continue;
    check_quotes(row, layout, file.name);
    if (is_remark(row, layout)) {
      remarks.add(*std::ranges::find_if_not(row.fields, &std::string_view::empty), row.line);
      continue;
    }
    check_is_no_header(row, layout, file.name);
    check_width(row, layout, file.name);
    if (table.lines.size() == most_rows) {
      refuse("{} is over the limit of {} or {}. Use a part of it.", file.name,
             counted(kMaxRows, "row"), counted(kMaxCells, "cell"));
    }
    table.lines.push_back(row.line);
    take(row);
  }
  if (table.lines.empty()) refuse("{} has a header but no rows of data.", file.name);
  if (remarks.count > 0) {
    table.notes.push_back(fmt::format("skipped {} with no data, such as {}.",
                                      counted(remarks.count, "line"), remarks.first()));
  }
}

Mark decimal_mark(Table& table, const Column& column) {
  const auto has = [&](Mark mark) { return column.cells(mark).count > 0; };
  if (has(Mark::point) && has(Mark::comma)) {
    refuse("{}: column {} mixes decimal points and commas: {} and {}. Write all in one way.",
           table.file, quote(column.name()), column.cells(Mark::point).first(),
           column.cells(Mark::comma).first());
  }
  if (!has(Mark::unclear_point) && !has(Mark::unclear_comma)) return Mark::point;
  std::optional<Mark> mark = shown_mark({&column, 1});
  if (!mark) mark = shown_mark(table.columns);
  if (!mark) mark = table.mark;
  if (mark) return *mark;
  // Three decimals throughout are common. Next to whole numbers, as in 987 and 1.023, they are not.
  if (!has(Mark::unclear_comma) && (table.delimiter == ',' || !has(Mark::none))) return Mark::point;
  const Tally& unclear =
      column.cells(has(Mark::unclear_comma) ? Mark::unclear_comma : Mark::unclear_point);
  refuse(
      "{}, line {}: {} in column {} may have a decimal mark or a thousands mark, and no other "
      "number settles it. Export the file without thousands marks and with more decimals.",
      table.file, unclear.line, quote(unclear.text), quote(column.name()));
}

}  // namespace

std::optional<Mark> shown_mark(std::span<const Column> columns) {
  const auto shows = [&](Mark mark) {
    return std::ranges::any_of(columns, [mark](const Column& column) {
      return column.holds_numbers() && column.cells(mark).count > 0;
    });
  };
  if (shows(Mark::point) == shows(Mark::comma)) return std::nullopt;
  return shows(Mark::point) ? Mark::point : Mark::comma;
}

std::vector<double> take_values(Table& table, Column& column) {
  const Mark mark = decimal_mark(table, column);
  const Tally& thousands =
      column.cells(mark == Mark::point ? Mark::unclear_comma : Mark::unclear_point);
  if (thousands.count > 0 && column.cells(mark).count == 0) {
    table.notes.push_back(fmt::format(
        "read {} in column {} as thousands, since other columns have a decimal {}.",
        thousands.first(), quote(column.name()), mark == Mark::point ? "point" : "comma"));
  }
  return column.take_values(mark);
}

Table read_table(const TextFile& file, const ReadOptions& options) {
  const Layout layout = find_layout(file);
  const TimeColumns time = find_time_columns(layout, options, file.name);
  Table table{.file = file.name,
              .delimiter = layout.delimiter,
              .header = layout.names,
              .notes = layout.notes};
  const size_t rows = estimate_rows(file.text, layout.names.size());
  const bool numeric = time.main && time.clock.empty() && options.time_format.empty() &&
                       layout.contents[*time.main] != Content::dates;
  const std::vector<size_t> places = value_columns(layout, time, numeric);
  for (const size_t place : places) table.columns.emplace_back(layout.names[place], rows);
  table.lines.reserve(rows);
  table.units = find_units(layout, value_columns(layout, time, false));
  if (time.main) table.time_name = layout.names[*time.main];

  TimeParser times({file.name, table.time_name, options.time_format, numeric, rows});
  std::string joined;
  read_rows(file, layout, table, [&](const RecordView& row) {
    for (size_t i = 0; i < places.size(); ++i) table.columns[i].add(row.field(places[i]), row.line);
    if (time.main) times.add(time_text(row, time, joined), row.line);
  });
  if (!time.main) return table;

  std::vector<double> numbers;
  if (numeric) {
    if (table.columns.back().holds_numbers()) numbers = take_values(table, table.columns.back());
    table.columns.pop_back();
  }
  table.times = times.finish(numbers, table.notes);
  if (!numbers.empty() && options.time_column.empty() && !is_time_name(table.time_name)) {
    table.notes.push_back(fmt::format("took column {} as the time.", quote(table.time_name)));
  }
  return table;
}

}  // namespace mscred
