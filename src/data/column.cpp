#include "data/column.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "core/text.h"

namespace mscred {

std::string Tally::first() const {
  return fmt::format("{} on line {}", quote(printable(text, 60)), line);
}

Column::Column(std::string name, std::size_t expected_rows) : name_(std::move(name)) {
  values_.reserve(expected_rows);
  row_marks_.reserve(expected_rows);
}

void Column::add(std::string_view text, std::size_t line) {
  const Cell cell = parse_cell(text);
  values_.push_back(cell.value);
  row_marks_.push_back(cell.mark);
  kinds_[static_cast<std::size_t>(cell.kind)].add(text, line);
  if (cell.is_text()) {
    text_.add(text, line);
    text_varies_ = text_varies_ || text != text_.text;
  } else if (cell.kind == CellKind::number && (cell.mark != Mark::none || cell.value != 0)) {
    // A bare 0 goes with any way of writing numbers, so it is no evidence.
    marks_[static_cast<std::size_t>(cell.mark)].add(text, line);
  }
}

bool Column::holds_numbers() const {
  // A sensor may report a fault for most of a file, while remarks hold a number only now and then.
  const std::size_t numbers = cells(CellKind::number).count;
  return numbers > 0 && 10 * numbers >= numbers + text_.count;
}

std::vector<double> Column::take_values(Mark decimal) {
  const Mark thousands = decimal == Mark::point ? Mark::unclear_comma : Mark::unclear_point;
  for (std::size_t row = 0; row < values_.size(); ++row) {
    if (row_marks_[row] == thousands) values_[row] = std::round(values_[row] * 1000);
  }
  return std::exchange(values_, {});
}

}  // namespace mscred
