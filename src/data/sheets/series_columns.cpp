#include "data/sheets/series_columns.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/text.h"
#include "data/sheets/series_keys.h"
#include "data/table/column_roles.h"
#include "data/table/layout.h"
#include "data/time/time_text.h"

namespace mscred {
namespace {

/// Whether nearly every row's name follows from the one before it, and differs from it.
bool goes_round(const Keys& keys) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, size_t> steps;
  for (size_t row = 1; row < keys.of_row.size(); ++row) {
    if (keys.of_row[row - 1] != keys.of_row[row]) ++steps[{keys.of_row[row - 1], keys.of_row[row]}];
  }
  std::vector<size_t> usual(keys.names.size());
  for (const auto& [step, count] : steps) usual[step.first] = std::max(usual[step.first], count);
  size_t regular = 0;
  for (const size_t count : usual) regular += count;
  return 4 * keys.names.size() <= keys.of_row.size() && 5 * regular >= 4 * (keys.of_row.size() - 1);
}

/// "Channel" may number the series, and "Measure" may be measured.
bool numbers_the_series(const Keys& keys, const Batch& table) {
  const std::vector<std::int64_t>& ticks = table.times.ticks;
  if (keys.too_many()) return !is_in_order(ticks);
  const bool whole = std::ranges::all_of(keys.names, [](const std::string& text) {
    const Cell cell = parse_cell(text);
    return cell.kind != CellKind::number ||
           (cell.value >= 0 && cell.value == std::floor(cell.value));
  });
  const bool recur = 2 * keys.names.size() <= ticks.size();
  const bool has_value = std::ranges::any_of(table.header, names_value);
  if (whole && has_value && (recur || ticks.size() < kRowsThatShowTurns)) return true;
  if (whole && goes_round(keys)) return true;
  if (is_in_order(ticks)) return false;
  const Keys one = one_key(table);
  const size_t times = ticks.size() - count_repeats(one, ticks);
  // Readings differ wherever the time repeats too, but then there are more of them.
  const size_t most = std::max(2 * ticks.size() / times, whole ? ticks.size() / 10 : 0);
  return keys.names.size() <= most && separates(keys, one, ticks, /*turns_suffice=*/false);
}

/// The columns that are named like those of series, but hold readings.
std::vector<std::string> misnamed_readings(const Batch& table, const ReadOptions& options) {
  std::vector<std::string> readings;
  std::vector<std::string> doubtful;
  for (const Column& column : table.columns) {
    const std::string& name = column.name();
    if (!names_series(name) || names_id(name) || !column.holds_numbers()) continue;
    const auto is_it = [&](const std::string& signal) {
      return lower_case(signal) == lower_case(name);
    };
    const bool chosen = std::ranges::any_of(options.wanted, is_it) || is_listed(options.only, name);
    // Most of the cells are words where only a few series have numbers for names.
    if (!chosen && column.text().count > column.cells(CellKind::number).count) continue;
    (chosen ? readings : doubtful).push_back(name);
  }
  if (table.times.ticks.empty()) return readings;
  const std::vector<Keys> keys = read_keys(table, doubtful);
  for (size_t i = 0; i < keys.size(); ++i) {
    if (!numbers_the_series(keys[i], table)) readings.push_back(doubtful[i]);
  }
  return readings;
}

/// In InfluxDB's results, each column that is not its own is a tag. Where they were pivoted, a tag
/// is text that stays the same through each table.
std::vector<std::string> influx_tags(const Batch& table) {
  const auto has = [&](const char* name) { return is_listed(table.header, name); };
  if (!has("_time") && !has("_value")) return {};
  const bool pivoted = !has("_value");
  if (!has("table") && (pivoted || !has("_field"))) return {};
  std::vector<std::string> names;
  for (const Column& column : table.columns) {
    const std::string& name = column.name();
    if (name.empty() || is_one_of(name, "|result|table|_start|_stop|_time|_value|")) continue;
    if (!pivoted || !column.holds_numbers()) names.push_back(name);
  }
  if (!has("table")) return names;
  names.emplace_back("table");
  const std::vector<Keys> keys = read_keys(table, names);
  std::vector<std::string> tags;
  for (size_t i = 0; i + 1 < keys.size(); ++i) {
    // Joined results number their tables anew, so only where fields may be text does it count.
    if (!pivoted || joined(keys.back(), keys[i]).names.size() == keys.back().names.size())
      tags.push_back(names[i]);
  }
  return tags;
}

/// "Quality" and "Validation status" describe a reading, but "Air quality" is one.
bool describes_reading(const std::string& name) {
  const std::optional<QualityName> parts = quality_name(name);
  const bool is_measured = parts && parts->word == QualityWord::quality && !parts->is_bare();
  return names_remark(name) && !is_measured;
}

std::vector<std::string> value_candidates(const Batch& table,
                                          const std::vector<std::string>& misnamed,
                                          const ReadOptions& options) {
  std::vector<std::string> names;
  std::vector<std::string> states;
  for (const Column& column : table.columns) {
    const std::string& name = column.name();
    const bool has_other_job = name.empty() || is_time_name(name) || names_id(name) ||
                               (names_series(name) && !is_listed(misnamed, name)) ||
                               describes_reading(name) || name == options.label_column ||
                               is_listed(options.ignore, name);
    // In a long file, most of the series may be text.
    const bool has_numbers =
        names_value(name) ? column.cells(CellKind::number).count > 0 : column.holds_numbers();
    if (has_numbers && !has_other_job) names.push_back(name);
    // Home Assistant's word for a value.
    if (is_one_of(name, "|state|") && column.cells(CellKind::number).count > 0)
      states.push_back(name);
  }
  return names.empty() ? states : names;
}

bool may_name_series(const Column& column) {
  const std::string& name = column.name();
  if (names_remark(name) && !names_series(name)) return false;
  const bool words =
      column.text_varies() && !column.holds_numbers() && !could_be_time(column.text().text);
  return words || names_series(name) || (names_id(name) && name != "table");
}

}  // namespace

SeriesColumns sort_columns(const Batch& table, const ReadOptions& options) {
  const std::vector<std::string> influx = influx_tags(table);
  SeriesColumns sorted{value_candidates(table, misnamed_readings(table, options), options)};
  std::erase_if(sorted.values, [&](const std::string& name) { return is_listed(influx, name); });
  for (const Column& column : table.columns) {
    const std::string& name = column.name();
    if (name.empty() || is_listed(options.ignore, name) || is_listed(sorted.values, name)) continue;
    const bool naming = may_name_series(column);
    if (naming) sorted.naming.push_back(name);
    if (is_listed(influx, name) || (naming && names_source(name))) sorted.tags.push_back(name);
  }
  // InfluxDB's measurement is a group of fields.
  const auto rank = [](const std::string& name) {
    return std::tuple(!names_series(name), name == "_measurement", names_unit(name), name);
  };
  std::ranges::sort(sorted.naming, {}, rank);
  std::ranges::sort(sorted.tags, {}, rank);
  return sorted;
}

}  // namespace mscred
