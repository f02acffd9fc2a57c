#include "api/frame_text.h"

#include <fmt/compile.h>

#include <limits>

#include "core/text.h"
#include "data/refuse.h"
#include "data/table/cell.h"
#include "data/time/timeline.h"

namespace mscred {
namespace {

using std::size_t;

void append_text(std::string& csv, std::string text) {
  replace_all(text, "\"", "\"\"");
  std::ranges::replace_if(text, [](char mark) { return mark == '\n' || mark == '\r'; }, ' ');
  csv += '"' + text + '"';
}

// A row of empty cells would be skipped as a blank line.
void append_cell(std::string& csv, const std::vector<std::string>& texts, size_t row) {
  append_text(csv, texts[row].find_first_not_of(" \t\r\n") == kNowhere ? "NaN" : texts[row]);
}

void append_cell(std::string& csv, const std::vector<double>& numbers, size_t row) {
  std::array<char, 32> digits{};
  csv.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), numbers[row]));
}

void append_cell(std::string& csv, const Frame::Times& times, size_t row) {
  // NumPy's "not a time".
  if (times.nanoseconds[row] == std::numeric_limits<std::int64_t>::min()) return;
  csv += time_text(times.nanoseconds[row], times.utc ? TimeKind::utc : TimeKind::local);
}

size_t length_of(const Frame::Column& column) {
  const auto length = []<class Values>(const Values& values) {
    if constexpr (std::is_same_v<Values, Frame::Times>) {
      return values.nanoseconds.size();
    } else {
      return values.size();
    }
  };
  return std::visit(length, column.values);
}

}  // namespace

TextFile frame_text(const Frame& frame, std::string name, StopRequest stop) {
  if (frame.columns.empty()) refuse("{} has no columns.", name);
  const size_t rows = length_of(frame.columns[0]);
  std::string csv;
  for (const Frame::Column& column : frame.columns) {
    if (length_of(column) != rows) {
      refuse("in {}, column {} has {}, but {} has {}.", name, quote(column.name),
             counted(length_of(column), "row"), quote(frame.columns[0].name),
             fmt::group_digits(rows));
    }
    if (column.name.find_first_not_of(" \t\r\n") == kNowhere)
      refuse("{} has a column with no name.", name);
    append_text(csv, column.name);
    csv += ',';
  }
  csv.back() = '\n';
  for (size_t row = 0; row < rows; ++row) {
    stop.throw_if_requested();
    for (const Frame::Column& column : frame.columns) {
      std::visit([&](const auto& values) { append_cell(csv, values, row); }, column.values);
      csv += ',';
    }
    csv.back() = '\n';
  }
  return {std::move(name), std::move(csv), /*is_plain=*/true};
}

size_t row_count(const Frame& frame) {
  size_t rows = 0;
  for (const Frame::Column& column : frame.columns) rows = std::max(rows, length_of(column));
  return rows;
}

TextFile side_table(const Data& data, std::string name, const std::string& encoding) {
  if (const auto* const frame = std::get_if<Frame>(&data))
    return frame_text(*frame, std::move(name));
  const auto& paths = std::get<Files>(data).paths;
  if (paths.size() != 1) refuse("{} must be one file.", name);
  return read_text_file(paths[0], encoding);
}

std::string in_rows(const std::string& message) {
  return renumber_lines(message, [](size_t line) {
    return line < 2 ? "the names" : fmt::format("row {}", line - 2);
  });
}

}  // namespace mscred
