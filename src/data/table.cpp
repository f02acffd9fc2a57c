#include "data/table.h"

#include <algorithm>
#include <optional>

#include "core/text.h"
#include "data/layout.h"
#include "data/refuse.h"
#include "data/text_file.h"
#include "data/time_column.h"
#include "data/time_text.h"

namespace mscred {
namespace {

using std::size_t;

constexpr size_t kMaxRows = 50'000'000;
constexpr size_t kMaxCells = 500'000'000;

void check_quotes(const Record& row, const Layout& layout, const std::string& file) {
  // Two stray quotes make one field of the rows between them.
  const auto holds_rows = [&](const std::string& field) {
    return layout.names.size() > 2 &&
           std::ranges::count(field, layout.delimiter) + 1 >= std::ssize(layout.names);
  };
  if (row.open_quote || (row.has_line_break && std::ranges::any_of(row.fields, holds_rows))) {
    refuse("{}, line {}: a quote is not closed. Close or remove it.", file, row.line);
  }
}

void check_width(const Record& row, const Layout& layout, const std::string& file) {
  const size_t width = layout.names.size();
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
  const std::vector<std::string>& header = layout.header.fields;
  if (std::ranges::find(header, row.fields[0]) != header.end() && !row.fields[0].empty() &&
      !is_digit(row.fields[0][0]) && std::ranges::is_permutation(row.fields, header)) {
    refuse("{}, line {}: the columns change their order. Split the file there and name both parts.",
           file, row.line);
  }
}

// Reserving this many rows spares the columns from doubling their memory as they grow.
size_t estimate_rows(std::string_view text, size_t columns) {
  const auto lines = std::max(std::ranges::count(text, '\n'), std::ranges::count(text, '\r'));
  return std::min({static_cast<size_t>(lines) + 1, text.size() / columns, kMaxCells / columns});
}

void read_rows(const TextFile& file, const Layout& layout, const TimeColumns& time, Table& table,
               TimeCells& cells) {
  const size_t width = layout.names.size();
  const size_t expected_rows = estimate_rows(file.text, width);
  for (const std::string& name : layout.names) table.columns.emplace_back(name, expected_rows);
  Tally remarks;
  RecordReader reader(file.text, layout.delimiter);
  for (Record row; reader.next(row);) {
    if (row.line < layout.first_rows[0].line) continue;
    check_quotes(row, layout, file.name);
    if (is_remark(row, layout)) {
      remarks.add(*std::ranges::find_if_not(row.fields, &std::string::empty), row.line);
      continue;
    }
    check_width(row, layout, file.name);
    if (table.lines.size() == std::min(kMaxRows, kMaxCells / width)) {
      refuse("{} is over the limit of {} or {}. Use a part of it.", file.name,
             counted(kMaxRows, "row"), counted(kMaxCells, "cell"));
    }
    table.lines.push_back(row.line);
    for (size_t i = 0; i < width; ++i) table.columns[i].add(row.field(i), row.line);
    if (!time.main) continue;
    std::string& text = cells.texts.emplace_back(row.field(*time.main));
    if (time.time_of_day) text.append(" ").append(row.field(*time.time_of_day));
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
  TimeCells cells{.file = file.name};
  read_rows(file, layout, time, table, cells);
  if (!time.main) return table;

  Column& main = table.columns[*time.main];
  table.time_name = cells.column = main.name();
  cells.lines = table.lines;
  if (main.holds_numbers() && options.time_format.empty()) cells.numbers = take_values(table, main);
  table.times = parse_times(cells, options.time_format, table.notes);
  if (!cells.numbers.empty() && options.time_column.empty() && !is_time_name(cells.column)) {
    table.notes.push_back(fmt::format("took column {} as the time.", quote(cells.column)));
  }
  for (size_t column = table.columns.size(); column-- > 0;) {
    if (column == time.main || column == time.time_of_day) {
      table.columns.erase(table.columns.begin() + static_cast<std::ptrdiff_t>(column));
    }
  }
  return table;
}

}  // namespace mscred
