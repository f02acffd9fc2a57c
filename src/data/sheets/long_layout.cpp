#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/text.h"
#include "data/refuse.h"
#include "data/sheets/quality.h"
#include "data/sheets/series_columns.h"
#include "data/sheets/series_keys.h"
#include "data/sheets/sheet.h"
#include "data/table/column_roles.h"

namespace mscred {
namespace {

using Names = std::vector<std::string>;

constexpr std::string_view kAllValues = "*";

struct LongForm {
  Names naming;  ///< empty for a wide table
  Names values;
  Keys keys;
};

/// Numbers and words such as "ok" may be labels too, but only if the series' times repeat, and
/// these columns are the reason. Adds them to `form`, and returns them.
Names add_hidden_labels(const Batch& table, const ReadOptions& options, LongForm& form) {
  const std::vector<std::int64_t>& ticks = table.times.ticks;
  const size_t repeats =
      form.keys.too_many() || is_in_order(ticks) ? 0 : count_repeats(form.keys, ticks);
  if (4 * repeats < ticks.size() || ticks.size() < kRowsThatShowTurns) return {};
  Names candidates;
  for (const Column& column : table.columns) {
    const std::string& name = column.name();
    const bool is_value = names_value(name) || form.values == Names{name};
    if (name.empty() || name == "table" || is_value || is_listed(options.ignore, name)) continue;
    if (!is_listed(form.naming, name)) candidates.push_back(name);
  }
  const std::vector<Keys> keys = read_keys(table, candidates);
  const size_t most_labels = 2 * ticks.size() / (ticks.size() - repeats);
  Names labels;
  Keys all = form.keys;
  size_t left = repeats;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (keys[i].too_many() || keys[i].names.size() > most_labels) continue;
    Keys finer = joined(all, keys[i]);
    const size_t fewer = finer.too_many() ? left : count_repeats(finer, ticks);
    if (fewer == left) continue;
    labels.push_back(candidates[i]);
    all = std::move(finer);
    left = fewer;
  }
  // By chance, a few coarse signals tell most rows apart, but not all.
  if (100 * left > repeats || all.names.size() > most_labels * form.keys.names.size()) return {};
  form.keys = std::move(all);
  form.naming.insert(form.naming.end(), labels.begin(), labels.end());
  std::erase_if(form.values, [&](const std::string& name) { return is_listed(labels, name); });
  return labels;
}

/// Adds to `form` the tags that split its series further, and returns them.
Names add_tags(const Batch& table, Names tags, LongForm& form) {
  std::erase_if(tags, [&](const std::string& name) {
    return is_listed(form.naming, name) || is_listed(form.values, name);
  });
  const std::vector<Keys> keys = read_keys(table, tags);
  Names added;
  for (size_t i = 0; i < keys.size() && !form.keys.too_many(); ++i) {
    Keys finer = joined(form.keys, keys[i]);
    if (finer.names.size() == form.keys.names.size()) continue;
    form.keys = std::move(finer);
    form.naming.push_back(added.emplace_back(tags[i]));
  }
  return added;
}

void choose_values(LongForm& form, const Batch& table) {
  if (form.values.size() == 1) return;
  if (std::ranges::count_if(form.values, names_value) == 1) {
    form.values = {*std::ranges::find_if(form.values, names_value)};
    return;
  }
  const std::string naming = printable(fmt::to_string(fmt::join(form.naming, ",")));
  refuse(
      "{}: {} tells apart series such as {}, and {} could each hold the values. Add `long` '{},{}' "
      "for one of them, or `long` '{},*' for all.",
      table.file, name_list(form.naming), name_list(form.keys.names), name_list(form.values),
      naming, printable(form.values[0]), naming);
}

/// Whether a column joins those that `form` has found to name the series.
bool is_naming(const std::string& name, const Keys& keys, const LongForm& form,
               std::span<const std::int64_t> ticks) {
  const bool one_value = form.values.size() == 1;
  const bool named_value = std::ranges::any_of(form.values, names_value);
  const bool named = names_series(name);
  const bool telling = named && (one_value || named_value) && form.naming.empty();
  const bool many = ticks.size() >= kRowsThatShowTurns;
  const bool unique = many && 2 * keys.names.size() > ticks.size();
  if (keys.too_many()) return telling;
  if (unique && !(telling && named_value)) return false;
  if (telling && (keys.names.size() > 1 || (named_value && one_value) || name == "_field"))
    return true;
  return separates(keys, form.keys, ticks, !form.naming.empty() || named || (one_value && many));
}

LongForm guess_form(const Batch& table, const ReadOptions& options) {
  const std::vector<std::int64_t>& ticks = table.times.ticks;
  const SeriesColumns columns = sort_columns(table, options);
  LongForm form{.values = columns.values};
  const Names& candidates = columns.naming;
  if (ticks.empty() || form.values.empty()) return {};
  const bool one_value = form.values.size() == 1;
  const bool named_value = std::ranges::any_of(form.values, names_value);
  const bool suspect =
      !candidates.empty() && (one_value || named_value || names_series(candidates[0]));
  // A model that has the values' column for a signal took the table as wide.
  const bool has_tags = !columns.tags.empty() && !is_listed(options.wanted, form.values[0]);
  const bool from_influx =
      has_tags && (is_listed(table.header, "table") || is_listed(table.header, "tags"));
  if (!suspect && !from_influx && is_in_order(ticks)) return {};

  form.keys = one_key(table);
  const std::vector<Keys> keys = read_keys(table, candidates);
  for (size_t i = 0; i < keys.size() && !form.keys.too_many(); ++i) {
    if (!is_naming(candidates[i], keys[i], form, ticks)) continue;
    form.naming.push_back(candidates[i]);
    form.keys = joined(form.keys, keys[i]);
  }
  add_hidden_labels(table, options, form);
  if (form.values.empty()) return {};
  if (has_tags && (from_influx || named_value || !form.naming.empty()))
    add_tags(table, columns.tags, form);
  if (!form.naming.empty()) choose_values(form, table);
  return form;
}

[[noreturn]] void refuse_other_label(const Batch& table, const std::string& name) {
  refuse(
      "{0}: column {1} also tells series apart. Name it first in `long`, or add `ignore` {1} to "
      "average them.",
      table.file, quote(name));
}

LongForm given_form(const Batch& table, const Names& columns, const ReadOptions& options) {
  if (columns.size() < 2) refuse("`long` takes the columns that name a series, then the values'.");
  for (const std::string& name : columns) {
    if (is_listed(table.header, name) || (name == kAllValues && &name == &columns.back())) continue;
    refuse("{} has no column {}, which `long` names. The closest is {}.", table.file, quote(name),
           quote(closest_name(name, table.header)));
  }
  if (table.times.ticks.empty()) refuse("{} has no time column, which `long` needs.", table.file);
  LongForm form{Names(columns.begin(), columns.end() - 1), {columns.back()}, one_key(table)};
  const SeriesColumns sorted = sort_columns(table, options);
  if (columns.back() == kAllValues) {
    form.values = sorted.values;
    std::erase_if(form.values, [&](const auto& name) { return is_listed(form.naming, name); });
    if (form.values.empty()) refuse("{} has no other column of numbers for `long`.", table.file);
  }
  for (const Keys& keys : read_keys(table, form.naming)) form.keys = joined(form.keys, keys);
  if (form.keys.too_many()) return form;

  Names others = sorted.naming;
  std::erase_if(others, [&](const auto& name) {
    return is_listed(form.naming, name) || is_listed(form.values, name);
  });
  const std::vector<Keys> keys = read_keys(table, others);
  for (size_t i = 0; i < keys.size(); ++i) {
    if (2 * keys[i].names.size() > table.lines.size() || keys[i].too_many()) continue;
    if (separates(keys[i], form.keys, table.times.ticks, false))
      refuse_other_label(table, others[i]);
  }
  const Names hidden = add_hidden_labels(table, options, form);
  if (!hidden.empty()) refuse_other_label(table, hidden[0]);
  // A feed goes on when its host is renamed.
  const Names tags = table.from_feed ? Names{} : add_tags(table, sorted.tags, form);
  if (!tags.empty()) refuse_other_label(table, tags[0]);
  return form;
}

LongForm find_form(const Batch& table, const Names& expected, const ReadOptions& options) {
  if (!options.long_columns.empty()) return given_form(table, options.long_columns, options);
  const auto is_there = [&](const std::string& name) {
    return name == kAllValues || is_listed(table.header, name);
  };
  if (expected.empty() || !std::ranges::all_of(expected, is_there))
    return guess_form(table, options);
  return given_form(table, expected, options);
}

void name_series(const LongForm& form, const Batch& table, Sheet& sheet) {
  if (form.keys.names.size() * form.values.size() > kMaxSignals) {
    refuse("{}: {} names more series than the limit of {}. Export fewer, or choose with `long`.",
           table.file, name_list(form.naming), fmt::group_digits(kMaxSignals));
  }
  std::vector<size_t> rows(form.keys.names.size());
  for (const std::uint32_t key : form.keys.of_row) ++rows[key];
  std::set<std::string> taken;
  for (size_t key = 0; key < rows.size(); ++key) {
    for (const std::string& value : form.values) {
      const std::string name = form.keys.names[key] + (form.values.size() > 1 ? "/" + value : "");
      if (!taken.insert(name).second) {
        refuse("{}: two series would both be named {}. Rename one.", table.file, quote(name));
      }
      sheet.table.columns.emplace_back(name, rows[key]);
      sheet.table.header.push_back(name);
      if (table.units.contains(value)) sheet.table.units[name] = table.units.at(value);
    }
  }
  sheet.tracks.resize(taken.size());
}

Sheet split_series(const Batch& table, const LongForm& form, const Quality& quality) {
  Sheet sheet{.table = {.file = table.file,
                        .format = table.format,
                        .delimiter = table.delimiter,
                        .from_feed = table.from_feed,
                        .header = table.header,
                        .time_name = table.time_name,
                        .times = {.kind = table.times.kind},
                        .notes = table.notes},
              .rows = table.lines.size(),
              .long_form = fmt::format("series named by {}, with values from {}",
                                       name_list(form.naming), name_list(form.values))};
  sheet.long_columns = form.naming;
  sheet.long_columns.emplace_back(form.values.size() == 1 ? form.values[0] : kAllValues);
  name_series(form, table, sheet);
  Names read = form.values;
  for (const Column& column : table.columns) {
    const std::string& name = column.name();
    if (name.empty() || is_listed(form.naming, name) || is_listed(form.values, name)) continue;
    (names_unit(name) && read.size() == 1 ? read : sheet.unused).push_back(name);
  }
  std::vector<const std::vector<bool>*> bad_rows(form.values.size());
  for (size_t value = 0; value < bad_rows.size(); ++value) {
    if (quality.bad_rows.contains(form.values[value]))
      bad_rows[value] = &quality.bad_rows.at(form.values[value]);
  }
  for_each_row(table, read, [&](size_t row, std::span<const Field> fields) {
    for (size_t value = 0; value < form.values.size(); ++value) {
      const size_t series = form.keys.of_row[row] * form.values.size() + value;
      Column& column = sheet.table.columns[series];
      Track& track = sheet.tracks[series];
      if (track.ticks.empty() && fields.size() > form.values.size()) {
        sheet.table.units[column.name()] = spelling(fields.back());
      }
      const bool bad = bad_rows[value] != nullptr && (*bad_rows[value])[row];
      bad ? column.add_gap() : column.add(fields[value], table.lines[row]);
      track.ticks.push_back(table.times.ticks[row]);
      track.lines.push_back(table.lines[row]);
    }
  });
  add_note(sheet.table.notes, "read as a long layout: {} {}{}.", sheet.tracks.size(),
           sheet.long_form, sheet.unused.empty() ? "" : ", and without " + name_list(sheet.unused));
  return sheet;
}

Sheet keep_wide(Batch table, const Quality& quality) {
  drop_bad_readings(table, quality);
  Sheet sheet{.rows = table.lines.size()};
  sheet.tracks.push_back({std::exchange(table.times.ticks, {}), std::exchange(table.lines, {})});
  sheet.table = std::move(table);
  return sheet;
}

}  // namespace

Sheet make_sheet(Batch table, const Names& expected, const ReadOptions& options) {
  const Quality quality = take_quality(table, options);
  const LongForm form = find_form(table, expected, options);
  Sheet sheet = form.naming.empty() ? keep_wide(std::move(table), quality)
                                    : split_series(table, form, quality);
  sheet.table.source = nullptr;
  sheet.quality_columns = quality.columns;
  sheet.good_codes = quality.good_codes;
  return sheet;
}

}  // namespace mscred
