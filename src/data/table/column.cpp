#include "data/table/column.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "core/large_buffer.h"
#include "core/text.h"

namespace mscred {

void Tally::keep(std::string_view example, std::size_t example_line) {
  line = example_line;
  text = example;
}

std::string Tally::first() const {
  return fmt::format("{} on line {}", quote(printable(text, 60)), line);
}

Column::Column(std::string name, std::size_t expected_rows) : name_(std::move(name)) {
  reserve_large(values_, expected_rows);
  reserve_large(row_marks_, expected_rows);
}

void Column::add_text(std::string_view text, std::size_t line) {
  text_.add(text, line);
  text_varies_ = text_varies_ || text != text_.text;
}

bool Column::holds_numbers() const {
  // A sensor may report a fault for most of a file, while remarks hold a number only now and then.
  const std::size_t numbers = cells(CellKind::number).count;
  return numbers > 0 && 10 * numbers >= numbers + text_.count;
}

std::vector<double> Column::take_values(Mark decimal) {
  const Mark thousands = decimal == Mark::point ? Mark::unclear_comma : Mark::unclear_point;
  for (std::size_t row = 0; cells(thousands).count > 0 && row < values_.size(); ++row) {
    if (row_marks_[row] == thousands) values_[row] = std::round(values_[row] * 1000);
  }
  return std::exchange(values_, {});
}

}  // namespace mscred
