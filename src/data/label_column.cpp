#include "data/label_column.h"

#include <algorithm>

#include "core/text.h"
#include "data/refuse.h"

namespace mscred {
namespace {

Column& find_label_column(Table& table, const std::string& name,
                          std::span<const std::string> signals) {
  const auto is_that_signal = [&](const std::string& signal) {
    return signal == name || (lower_case(signal) == lower_case(name) &&
                              std::ranges::count(table.header, signal) == 0);
  };
  if (std::ranges::any_of(signals, is_that_signal)) {
    refuse(
        "--labels names {0}, which is one of the model's signals, so the model would see the "
        "answers. If it holds the labels, train again with --ignore {0}.",
        quote(name));
  }
  if (name == table.time_name) {
    refuse("{}: column {} cannot be both the time and the labels.", table.file, quote(name));
  }
  const auto count = std::ranges::count(table.columns, name, &Column::name);
  if (count == 0) {
    refuse(
        "--labels names {}, which is neither a file nor a column of {}. The closest column is {}.",
        quote(name), table.file, quote(closest_name(name, table.header)));
  }
  if (count > 1) {
    refuse("{} has {} columns named {}. Give each its own name.", table.file, count, quote(name));
  }
  return *std::ranges::find(table.columns, name, &Column::name);
}

}  // namespace

std::vector<std::uint8_t> take_labels(Table& table, const std::string& name,
                                      std::span<const std::string> signals) {
  Column& column = find_label_column(table, name, signals);
  const auto refuse_label = [&](std::size_t line, const std::string& found) {
    refuse("{}, line {}: column {} holds {}, but a label must be 0 or 1, or false or true.",
           table.file, line, quote(name), found);
  };
  for (const Tally* bad : {&column.text(), &column.cells(CellKind::missing)}) {
    if (bad->count > 0) refuse_label(bad->line, bad->text.empty() ? "nothing" : quote(bad->text));
  }
  // No label has thousands, so "1,000" can only be 1.
  const bool has_comma = column.cells(Mark::unclear_comma).count > 0;
  const std::vector<double> values = column.take_values(has_comma ? Mark::comma : Mark::point);
  std::vector<std::uint8_t> labels(values.size());
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (values[row] != 0 && values[row] != 1) {
      refuse_label(table.lines[row], fmt::to_string(values[row]));
    }
    labels[row] = values[row] == 1 ? 1 : 0;
  }
  return labels;
}

}  // namespace mscred
