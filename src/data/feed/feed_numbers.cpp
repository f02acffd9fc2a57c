#include "data/feed/feed_numbers.h"

#include <algorithm>
#include <set>

#include "data/table/batch.h"
#include "data/table/quantity.h"

namespace mscred {
namespace {

// A reading is believed over its rival if that is this many times further from the usual range.
constexpr double kDecisiveRatio = 3;

/// Where commas part the fields, "1.140" is a decimal, as it is in JSON.
bool is_unclear(Mark mark, char delimiter) {
  return mark == Mark::unclear_comma || (mark == Mark::unclear_point && delimiter != ',');
}

bool needs_settling(const Column& column, char delimiter) {
  const auto has = [&](Mark mark) {
    return is_unclear(mark, delimiter) && column.cells(mark).count > 0;
  };
  return (has(Mark::unclear_comma) || has(Mark::unclear_point)) && !shown_mark({&column, 1});
}

bool is_in_unit(const Column& column, std::string_view unit) {
  return unit.empty() || std::ranges::all_of(column.units(), [&](const UnitTally& own) {
           return unit_factor(own.unit, unit) == 1;
         });
}

/// The factor by which a value's size is off; 1 within the range.
double times_outside(double value, const FeedNumbers::Range& range) {
  const double least = std::max({range.low, -range.high, 0.0});
  const double most = std::max(std::abs(range.low), std::abs(range.high));
  return std::max({least / std::abs(value), std::abs(value) / most, 1.0});
}

/// The decimal mark that brings an unclear number clearly nearer to the range.
std::optional<Mark> mark_by_size(double value, Mark mark, const FeedNumbers::Range& range) {
  const double as_decimal = times_outside(value, range);
  const double as_thousands = times_outside(1000 * value, range);
  const bool has_comma = mark == Mark::unclear_comma;
  if (kDecisiveRatio * as_decimal < as_thousands) return has_comma ? Mark::comma : Mark::point;
  if (kDecisiveRatio * as_thousands < as_decimal) return has_comma ? Mark::point : Mark::comma;
  return std::nullopt;
}

}  // namespace

void FeedNumbers::expect(std::span<const std::optional<Range>> normal) {
  signals_.clear();
  signals_.reserve(normal.size());
  for (const std::optional<Range>& range : normal) signals_.push_back({range});
}

std::optional<Mark> FeedNumbers::decimal(char delimiter) const {
  return delimiter == delimiter_ ? decimal_ : std::nullopt;
}

void FeedNumbers::learn(char delimiter, Mark mark) {
  changed_ = changed_ || decimal(delimiter) != mark;
  delimiter_ = delimiter;
  decimal_ = mark;
}

void FeedNumbers::settle(Batch& table, std::span<Column* const> columns) {
  if (const std::optional<Mark> shown = shown_mark(table.columns))
    return learn(table.delimiter, *shown);
  table.decimal = decimal(table.delimiter);
  if (table.decimal) return;
  note_ungrouped(columns);
  const auto unclear = std::ranges::find_if(columns, [&](const Column* column) {
    return column != nullptr && needs_settling(*column, table.delimiter);
  });
  if (unclear == columns.end()) return;
  table.decimal = likely_mark(table, columns);
  if (!table.decimal) refuse_unclear_number(table, **unclear);
  learn(table.delimiter, *table.decimal);
}

void FeedNumbers::note_ungrouped(std::span<Column* const> columns) {
  for (std::size_t i = 0; i < signals_.size(); ++i) {
    if (columns[i] == nullptr) continue;
    const auto values = columns[i]->values();
    for (std::size_t row = 0; row < values.size() && !signals_[i].ungrouped; ++row) {
      if (columns[i]->marks()[row] == Mark::none && std::abs(values[row]) >= 1000)
        changed_ = signals_[i].ungrouped = true;
    }
  }
}

std::optional<Mark> FeedNumbers::likely_mark(const Batch& table,
                                             std::span<Column* const> columns) const {
  std::set<Mark> likely;
  for (std::size_t i = 0; i < signals_.size(); ++i) {
    const auto& [normal, ungrouped, unit] = signals_[i];
    if (columns[i] == nullptr || !normal || !is_in_unit(*columns[i], normal->unit)) continue;
    for (std::size_t row = 0; row < columns[i]->marks().size(); ++row) {
      const Mark mark = columns[i]->marks()[row];
      if (!is_unclear(mark, table.delimiter)) continue;
      const std::optional<Mark> vote = mark_by_size(columns[i]->values()[row], mark, *normal);
      if (!vote) continue;
      // After 1140, "1.140" may well be a collapse, which must not be read as normal.
      const bool as_thousands = (*vote == Mark::point) == (mark == Mark::unclear_comma);
      if (as_thousands && ungrouped) return std::nullopt;
      likely.insert(*vote);
    }
  }
  return likely.size() == 1 ? std::optional(*likely.begin()) : std::nullopt;
}

void FeedNumbers::note_units(std::span<Column* const> columns) {
  for (std::size_t i = 0; i < signals_.size(); ++i) {
    if (columns[i] == nullptr || columns[i]->units().empty() || !signals_[i].unit.empty()) continue;
    signals_[i].unit = columns[i]->units()[0].unit;
    changed_ = true;
  }
}

void FeedNumbers::serialize(StateArchive& archive) {
  changed_ = false;
  if (archive.predates("numbers.decimal")) return;
  archive.keep("numbers.decimal", decimal_);
  if (decimal_ && decimal_ != Mark::point && decimal_ != Mark::comma)
    StateArchive::misfit("numbers.decimal");
  archive.keep("numbers.delimiter", delimiter_);
  for (Signal& signal : signals_) {
    archive.keep("numbers.ungrouped", signal.ungrouped);
    std::vector<std::uint8_t> bytes(signal.unit.begin(), signal.unit.end());
    archive.keep_list("numbers.units", bytes);
    signal.unit.assign(bytes.begin(), bytes.end());
  }
}

}  // namespace mscred
