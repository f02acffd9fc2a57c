#include "data/label_column.h"

#include <algorithm>

#include "core/text.h"
#include "data/refuse.h"

namespace mscred {
namespace {

/// As the table spells it: like a signal, it may be in another letter case.
std::string spelling_in(const Table& table, const std::string& name) {
  if (std::ranges::count(table.header, name) > 0) return name;
  const auto recased = std::ranges::find(table.header, lower_case(name), lower_case);
  return recased == table.header.end() ? name : *recased;
}

Column take_label_column(Table& table, const std::string& name,
                         std::span<const std::string> signals) {
  const auto is_that_column = [&](const std::string& signal) {
    return spelling_in(table, signal) == name;
  };
  if (std::ranges::any_of(signals, is_that_column)) {
    refuse(
        "--labels names {0}, which is one of the model's signals, so the model would see the "
        "answers. If it holds the labels, train again with --ignore {0}.",
        quote(name));
  }
  if (name == table.time_name) {
    refuse("{}: column {} cannot be both the time and the labels.", table.file, quote(name));
  }
  const auto found = std::ranges::find(table.columns, name, &Column::name);
  if (found == table.columns.end()) {
    refuse(
        "--labels names {}, which is neither a file nor a column of {}. The closest column is {}.",
        quote(name), table.file, quote(closest_name(name, table.header)));
  }
  Column column = std::move(*found);
  table.columns.erase(found);
  return column;
}

}  // namespace

std::vector<std::uint8_t> take_labels(Table& table, const std::string& name,
                                      std::span<const std::string> signals) {
  Column column = take_label_column(table, spelling_in(table, name), signals);
  const auto refuse_label = [&](std::size_t line, const std::string& found) {
    refuse("{}, line {}: column {} holds {}, but a label must be 0 or 1, or false or true.",
           table.file, line, quote(column.name()), found);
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
