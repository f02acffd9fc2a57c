#include "data/signals.h"

#include <algorithm>
#include <set>

#include "core/text.h"
#include "data/refuse.h"
#include "data/time_text.h"

namespace mscred {
namespace {

using std::size_t;

constexpr std::string_view kLabelNames =
    "|anomaly|anomalies|is_anomaly|anomalous|label|labels|changepoint|attack|fault|faulty|failure|"
    "outlier|is_outlier|class|target|";

bool holds(std::span<const std::string> names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

// Empty for a column that can be a signal.
std::string_view reason_to_skip(const Column& column) {
  if (!column.holds_numbers()) return column.text().count > 0 ? "text" : "no values";
  if (column.name().empty()) return "no name, such as a row index";
  return is_time_name(column.name()) ? "more times" : "";
}

void check_ignored(std::span<const Table> tables, const ReadOptions& options) {
  std::vector<std::string> all;
  for (const Table& table : tables) all.insert(all.end(), table.header.begin(), table.header.end());
  for (const std::string& name : options.ignore) {
    if (holds(all, name)) continue;
    refuse("{} column {}, which --ignore names. The closest is {}.",
           tables.size() == 1 ? tables[0].file + " has no" : "No file has a", quote(name),
           quote(closest_name(name, all)));
  }
}

[[noreturn]] void refuse_absent(const Table& table, const std::string& name,
                                std::span<const std::string> names, bool for_model) {
  if (name == table.time_name) {
    refuse("{}: column {} cannot be both the time and a signal.", table.file, quote(name));
  }
  // A column that is another signal is not this one renamed.
  std::vector<std::string> spare;
  for (const Column& column : table.columns) {
    if (!column.name().empty() && !holds(names, column.name())) spare.push_back(column.name());
  }
  const std::string closest = closest_name(name, spare.empty() ? table.header : spare);
  if (for_model) {
    refuse("{} has no column {}, which the model needs. The closest is {}.", table.file,
           quote(name), quote(closest));
  }
  refuse(
      "{} has no column {}, which another of the files has. Give it the same name in all, or add "
      "--ignore {}.",
      table.file, quote(name), quote(name));
}

Column& find_column(Table& table, const std::string& name, std::span<const std::string> names,
                    bool for_model) {
  std::vector<Column*> matches;
  for (Column& column : table.columns) {
    if (column.name() == name) matches.push_back(&column);
  }
  if (matches.empty()) {
    for (Column& column : table.columns) {
      if (lower_case(column.name()) == lower_case(name) && !holds(names, column.name())) {
        matches.push_back(&column);
      }
    }
  }
  if (matches.empty()) refuse_absent(table, name, names, for_model);
  if (matches.size() > 1) {
    refuse("{} has {} columns named {} in other letter cases. Give one exactly that name.",
           table.file, matches.size(), quote(name));
  }
  return *matches[0];
}

void check_cells(const Table& table, const Column& column, bool for_model) {
  const bool all_text = column.cells(CellKind::number).count == 0;
  const Tally& bad = all_text ? column.text() : column.cells(CellKind::garbled);
  if (bad.count == 0) return;
  refuse("{}, line {}: {} in column {} is not a number{}. Correct or empty {}{}.", table.file,
         bad.line, quote(bad.text), quote(column.name()),
         bad.count > 1 ? fmt::format(", nor are {} more", fmt::group_digits(bad.count - 1)) : "",
         bad.count > 1 ? "those cells" : "the cell",
         for_model ? "" : ", or leave the column out with --ignore");
}

void note_missing(Table& table, std::span<Column* const> signals) {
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
    table.notes.push_back(fmt::format(
        "{} in {}, such as {}.",
        kind == CellKind::word ? fmt::format("took {} as missing", counted(all.count, "word"))
                               : counted(all.count, "missing value"),
        name_list(names),
        all.text.empty() ? fmt::format("the empty cell on line {}", all.line) : all.first()));
  }
}

void note_left_out(Table& table, std::span<Column* const> signals, const ReadOptions& options) {
  struct Group {
    std::string_view reason;
    std::vector<std::string> names;
    std::string example;
  };
  std::vector<Group> groups;
  for (const Column& column : table.columns) {
    if (std::ranges::count(signals, &column) > 0 || holds(options.ignore, column.name())) continue;
    const std::string_view reason = options.wanted.empty() ? reason_to_skip(column) : "";
    auto group = std::ranges::find(groups, reason, &Group::reason);
    if (group == groups.end()) {
      group = groups.insert(group, {reason, {}, reason == "text" ? column.text().first() : ""});
    }
    group->names.push_back(column.name());
  }
  for (Group& group : groups) {
    const std::string count = counted(group.names.size(), "column");
    const bool unnamed = std::ranges::all_of(group.names, &std::string::empty);
    table.notes.push_back(fmt::format(
        "{}{}{}.",
        group.reason.empty() ? fmt::format("ignored {} that the model does not use", count)
                             : fmt::format("skipped {} with {}", count, group.reason),
        group.example.empty() ? "" : ", such as " + group.example,
        unnamed ? "" : ": " + name_list(group.names)));
  }
}

bool counts_rows(std::span<const double> values) {
  const auto breaks = [](double a, double b) { return b != a + 1; };
  return values.size() > 20 && std::ranges::adjacent_find(values, breaks) == values.end();
}

void note_doubtful_signal(Table& table, const std::string& name, std::span<const double> values) {
  const bool label = is_one_of(name, kLabelNames);
  if (!label && !counts_rows(values)) return;
  table.notes.push_back(
      fmt::format("column {0} looks like {1}, but is taken as a signal. To leave it out, add "
                  "--ignore {0}.",
                  quote(name), label ? "a label" : "a row counter"));
}

}  // namespace

std::vector<std::string> choose_signals(std::span<const Table> tables, const ReadOptions& options) {
  check_ignored(tables, options);
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const Table& table : tables) {
    // Letter case tells names apart within a file, but not between files.
    const std::set<std::string> in_earlier_files = seen;
    for (const Column& column : table.columns) {
      const std::string& name = column.name();
      if (!reason_to_skip(column).empty() || holds(options.ignore, name)) continue;
      if (!in_earlier_files.contains(lower_case(name))) names.push_back(name);
      seen.insert(lower_case(name));
    }
  }
  if (!names.empty()) return names;
  const auto& columns = tables[0].columns;
  const auto text =
      std::ranges::find_if(columns, [](const Column& c) { return c.text().count > 0; });
  refuse("{} has no named column of numbers{} to use as a signal{}.", tables[0].file,
         options.ignore.empty() ? "" : " left",
         text == columns.end()
             ? ""
             : fmt::format(": column {} holds {}", quote(text->name()), text->text().first()));
}

std::vector<std::vector<double>> take_signals(Table& table, std::span<const std::string> names,
                                              const ReadOptions& options) {
  const bool for_model = !options.wanted.empty();
  std::vector<Column*> signals;
  std::vector<std::vector<double>> values;
  Tally recased;
  for (const std::string& name : names) {
    if (holds(options.ignore, name)) {
      refuse("--ignore names {}, which the model needs.", quote(name));
    }
    Column& column = find_column(table, name, names, for_model);
    if (std::ranges::count(signals, &column) > 0) refuse_absent(table, name, names, for_model);
    if (column.name() != name) recased.add(quote(column.name()) + " for " + quote(name), 0);
    signals.push_back(&column);
    check_cells(table, column, for_model);
    values.push_back(take_values(table, column));
    if (!for_model) note_doubtful_signal(table, name, values.back());
  }
  if (recased.count > 0) {
    table.notes.push_back(fmt::format("matched {} in another letter case, such as {}.",
                                      counted(recased.count, "name"), recased.text));
  }
  note_left_out(table, signals, options);
  note_missing(table, signals);
  return values;
}

}  // namespace mscred
