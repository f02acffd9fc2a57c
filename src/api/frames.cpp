#include "api/frames.h"

#include <limits>

#include "core/text.h"
#include "data/refuse.h"
#include "data/table/cell.h"

namespace mscred {
namespace {

Field field_at(const std::vector<std::string>& texts, size_t row, Cells& cells) {
  const Field text = cells.keep(texts[row]);
  // Classifiers know a missing category by this word.
  return text.empty() ? Field("NaN") : text;
}

Field field_at(const std::vector<double>& numbers, size_t row, Cells& /*cells*/) {
  return Field(numbers[row]);
}

Field field_at(const Frame::Times& times, size_t row, Cells& /*cells*/) {
  // NumPy's "not a time".
  if (times.nanoseconds[row] == std::numeric_limits<std::int64_t>::min()) return {};
  return Field(times.nanoseconds[row], times.utc ? Field::Type::utc_time : Field::Type::local_time);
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

Document frame_document(const Frame& frame, std::string name, StopRequest stop) {
  if (frame.columns.empty()) refuse("{} has no columns.", name);
  const size_t rows = length_of(frame.columns[0]);
  const auto cells = std::make_shared<Cells>(name, rows * frame.columns.size() * sizeof(double));
  cells->add_row(1, {});
  for (const Frame::Column& column : frame.columns) {
    if (length_of(column) != rows) {
      refuse("in {}, column {} has {}, but {} has {}.", name, quote(column.name),
             counted(length_of(column), "row"), quote(frame.columns[0].name),
             fmt::group_digits(rows));
    }
    if (column.name.find_first_not_of(" \t\r\n") == kNowhere)
      refuse("{} has a column with no name.", name);
    cells->extend_first_row(cells->keep(column.name));
  }
  for (size_t row = 0; row < rows; ++row) {
    stop.throw_if_requested();
    std::vector<Field> fields;
    fields.reserve(frame.columns.size());
    for (const Frame::Column& column : frame.columns) {
      fields.push_back(std::visit([&](const auto& values) { return field_at(values, row, *cells); },
                                  column.values));
    }
    cells->add_row(row + 2, std::move(fields));
  }
  return {.name = std::move(name), .cells = cells, .is_plain = true, .format = "a frame"};
}

size_t row_count(const Frame& frame) {
  size_t rows = 0;
  for (const Frame::Column& column : frame.columns) rows = std::max(rows, length_of(column));
  return rows;
}

Document side_table(const Data& data, std::string name, const std::string& encoding) {
  if (const auto* const frame = std::get_if<Frame>(&data))
    return frame_document(*frame, std::move(name));
  const auto& paths = std::get<Files>(data).paths;
  if (paths.size() != 1) refuse("{} must be one file.", name);
  return read_document(paths[0], encoding);
}

std::string in_rows(const std::string& message) {
  return renumber_lines(message, [](size_t line) {
    return line < 2 ? "the names" : fmt::format("row {}", line - 2);
  });
}

}  // namespace mscred
