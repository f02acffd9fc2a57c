#include <algorithm>
#include <set>

#include "core/text.h"
#include "data/refuse.h"
#include "data/sheets/sheet.h"
#include "data/table/column_names.h"
#include "data/time/time_text.h"

namespace mscred {
namespace {

// Empty for a column that can be a signal.
std::string_view what_else(const Column& column) {
  if (!column.holds_numbers()) return column.text().count > 0 ? "text" : "no values";
  if (column.name().empty()) return "no name, such as a row index";
  return is_time_name(column.name()) ? "more times" : "";
}

void check_named(std::span<const Sheet> sheets, std::span<const std::string> names,
                 std::string_view flag) {
  std::vector<std::string> all;
  for (const Sheet& sheet : sheets) std::ranges::copy(sheet.table.header, std::back_inserter(all));
  for (const std::string& name : names) {
    if (is_listed(all, name)) continue;
    refuse("{} column {}, which {} names. The closest is {}.",
           sheets.size() == 1 ? sheets[0].table.file + " has no" : "No file has a", quote(name),
           flag, quote(closest_name(name, all)));
  }
}

void note_missing(Batch& table, std::span<const Column* const> signals) {
  for (const CellKind kind : {CellKind::missing, CellKind::word}) {
    std::vector<std::string> names;
    Tally all;
    for (const Column* column : signals) {
      const Tally& cells = column->cells(kind);
      if (cells.count == 0) continue;
      all = names.empty() ? cells : Tally{all.count + cells.count, all.line, all.text};
      names.push_back(column->name());
    }
    if (names.empty()) continue;
    add_note(table.notes, "{} in {}, such as {}.",
             kind == CellKind::word ? fmt::format("took {} as missing", counted(all.count, "word"))
                                    : counted(all.count, "missing value"),
             name_list(names),
             all.text.empty() ? fmt::format("the empty cell on line {}", all.line) : all.first());
  }
}

struct LeftOut {
  std::string reason;
  std::vector<std::string> names;
  std::string example;
};

void note_left_out(Batch& table, const LeftOut& group, bool for_model) {
  const std::string count = counted(group.names.size(), "column");
  const bool unnamed = std::ranges::all_of(group.names, &std::string::empty);
  add_note(table.notes, "{}{}{}.",
           for_model ? fmt::format("ignored {} that the model does not use", count)
                     : fmt::format("skipped {} with {}", count, group.reason),
           group.example.empty() ? "" : ", such as " + group.example,
           unnamed ? "" : ": " + name_list(group.names));
}

}  // namespace

std::vector<std::string> choose_signals(std::span<const Sheet> sheets, const ReadOptions& options) {
  check_named(sheets, options.ignore, "`ignore`");
  check_named(sheets, options.only, "`only`");
  std::vector<std::string> names;
  std::set<std::string> in_earlier_files;
  for (const Sheet& sheet : sheets) {
    const size_t known = names.size();
    for (const Column& column : sheet.table.columns) {
      const std::string& name = column.name();
      if (is_listed(options.ignore, name) || name == options.label_column) continue;
      if (options.only.empty() ? !what_else(column).empty() : !is_listed(options.only, name))
        continue;
      if (!in_earlier_files.contains(lower_case(name))) names.push_back(name);
    }
    // Letter case tells names apart within a file, but not between files.
    for (const auto& name : std::span(names).subspan(known))
      in_earlier_files.insert(lower_case(name));
  }
  if (!names.empty()) return names;
  const Batch& table = sheets[0].table;
  const auto text =
      std::ranges::find_if(table.columns, [](const Column& c) { return c.text().count > 0; });
  refuse("{} has no named column of numbers{} to use as a signal{}.", table.file,
         options.ignore.empty() && options.only.empty() ? "" : " left",
         text == table.columns.end()
             ? ""
             : fmt::format(": column {} holds {}", quote(text->name()), text->text().first()));
}

std::vector<std::string> other_signals(const Sheet& sheet, const ReadOptions& options) {
  if (!options.feed || options.feed->other_units == nullptr) return {};
  const Batch& table = sheet.table;
  const NameMatcher matcher(mapped(table.columns, &Column::name), table.file);
  const std::set<std::string_view> wanted(options.wanted.begin(), options.wanted.end());
  std::set<std::optional<size_t>> taken;
  for (const std::string& name : options.wanted) taken.insert(matcher.find(name, wanted));
  std::vector<std::string> names;
  for (size_t place = 0; place < table.columns.size(); ++place) {
    const Column& column = table.columns[place];
    if (!taken.contains(place) &&
        (what_else(column).empty() || options.feed->other_units->contains(column.name())))
      names.push_back(column.name());
  }
  for (const std::string& name : names) {
    if (name.starts_with("column ") && is_named_by_place(name))
      refuse("{} has no name for its {}. Send the header in each batch.", table.file, name);
  }
  return names.empty() && wanted.empty() ? choose_signals({&sheet, 1}, options) : names;
}

void account_for_columns(Sheet& sheet, std::span<const Column* const> signals,
                         std::span<const Column* const> used, const ReadOptions& options,
                         std::vector<SkippedColumn>& skipped) {
  const bool for_model = !options.wanted.empty();
  const std::set<const Column*> taken(signals.begin(), signals.end());
  std::vector<LeftOut> groups;
  for (const Column& column : sheet.table.columns) {
    const std::string& name = column.name();
    if (taken.contains(&column)) continue;
    if (is_listed(options.ignore, name) || !options.only.empty()) {
      skipped.push_back({name, options.only.empty() ? "named in `ignore`" : "not named in `only`"});
      continue;
    }
    if (is_listed(used, &column)) continue;
    const std::string reason(for_model ? "not in the model" : what_else(column));
    skipped.push_back({name, reason});
    auto group = std::ranges::find(groups, reason, &LeftOut::reason);
    if (group == groups.end()) {
      group = groups.insert(group, {reason, {}, reason == "text" ? column.text().first() : ""});
    }
    group->names.push_back(name);
  }
  for (const std::string& name : sheet.unused) {
    skipped.push_back({name, "neither a series' name nor its value"});
  }
  for (const std::string& name : sheet.quality_columns) skipped.push_back({name, "quality codes"});
  for (const LeftOut& group : groups) note_left_out(sheet.table, group, for_model);
  note_missing(sheet.table, signals);
}

}  // namespace mscred
