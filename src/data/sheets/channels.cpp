#include <algorithm>
#include <map>
#include <set>

#include "core/text.h"
#include "data/align/condition.h"
#include "data/feed/feed_numbers.h"
#include "data/refuse.h"
#include "data/sheets/sheet.h"
#include "data/table/column_names.h"

namespace mscred {
namespace {

enum class Role : std::uint8_t { signal, model_signal, switch_column, labels };

struct Request {
  std::string name;
  Role role = Role::signal;
  Channel* channel = nullptr;
  std::string model_unit;

  bool is_signal() const { return role == Role::signal || role == Role::model_signal; }
};

/// The column for each request, or null. Another letter case will do where no name fits exactly.
std::vector<Column*> match_columns(Batch& table, std::span<const Request> requests) {
  std::set<std::string_view> signals;
  for (const Request& request : requests) {
    if (request.is_signal()) signals.insert(request.name);
  }
  const NameMatcher matcher(mapped(table.columns, &Column::name), table.file);
  std::vector<Column*> columns;
  for (const Request& request : requests) {
    // A column that is another signal is not this one.
    const std::optional<size_t> place =
        request.is_signal() ? matcher.find(request.name, signals) : matcher.find(request.name);
    columns.push_back(place ? &table.columns[*place] : nullptr);
  }
  return columns;
}

/// The columns that may be the request's under another name.
std::vector<std::string> spare_names(const Batch& table, std::span<Column* const> matched,
                                     const Request& request) {
  std::vector<std::string> spare;
  for (const Column& column : table.columns) {
    const bool other_signal = request.role != Role::switch_column && is_listed(matched, &column);
    if (!column.name().empty() && !other_signal) spare.push_back(column.name());
  }
  return spare;
}

[[noreturn]] void refuse_absent(const Sheet& sheet, std::span<Column* const> matched,
                                const Request& request) {
  const Batch& table = sheet.table;
  const std::string name = quote(request.name);
  if (request.name == table.time_name) {
    refuse("{}: column {} cannot be both the time and {}.", table.file, name,
           request.role == Role::labels ? "the labels" : "a signal");
  }
  const std::vector<std::string> spare = spare_names(table, matched, request);
  const std::string closest =
      quote(closest_name(request.name, spare.empty() ? table.header : spare));
  const std::string_view column = sheet.is_long() ? "series" : "column";
  if (request.role == Role::labels) {
    refuse("`labels` names {0}, which is neither a file nor a {1} of {2}. The closest {1} is {3}.",
           name, column, table.file, closest);
  }
  if (request.role == Role::signal) {
    refuse(
        "{0} has no column {1}, which another of the files has. Give it the same name in all, or "
        "add `ignore` {1}.",
        table.file, name);
  }
  refuse("{} has no {} {}, which {} needs. The closest is {}.", table.file, column, name,
         request.role == Role::model_signal ? "the model" : "`off_when`", closest);
}

/// Wide files that share a signal follow each other, and so must have the same columns.
void require_alike(std::span<const Sheet> sheets, std::span<const Request> requests,
                   std::span<const std::vector<Column*>> columns) {
  std::vector<size_t> first_holder(requests.size(), sheets.size());
  for (size_t sheet = 0; sheet < sheets.size(); ++sheet) {
    if (sheets[sheet].is_long()) continue;
    size_t twin = sheets[sheet].kind() == TimeKind::row_number ? 0 : sheet;
    for (size_t i = 0; i < requests.size(); ++i) {
      if (columns[sheet][i] == nullptr || !requests[i].is_signal()) continue;
      first_holder[i] = std::min(first_holder[i], sheet);
      twin = std::min(twin, first_holder[i]);
    }
    for (size_t i = 0; i < requests.size(); ++i) {
      if ((columns[sheet][i] == nullptr) == (columns[twin][i] == nullptr)) continue;
      const size_t lacking = columns[sheet][i] == nullptr ? sheet : twin;
      refuse_absent(sheets[lacking], columns[lacking], requests[i]);
    }
  }
}

/// A feed's sender may leave out a sensor that has failed, but not all of them.
void note_absent(Sheet& sheet, std::span<const Request> requests,
                 std::span<Column* const> columns) {
  constexpr size_t kMostNamed = 10;
  const bool has_signal = std::ranges::any_of(requests, [&](const Request& request) {
    return request.is_signal() &&
           columns[static_cast<size_t>(&request - requests.data())] != nullptr;
  });
  std::vector<std::string> others;
  for (size_t i = 0, named = 0; i < requests.size(); ++i) {
    if (columns[i] != nullptr) continue;
    const Request& request = requests[i];
    if (!has_signal || is_named_by_place(request.name) || request.name == sheet.table.time_name)
      refuse_absent(sheet, columns, request);
    if (++named > kMostNamed) {
      others.push_back(request.name);
      continue;
    }
    const std::vector<std::string> spare = spare_names(sheet.table, columns, request);
    add_note(
        sheet.table.notes, "has no column {}, so its readings are missing.{}", quote(request.name),
        spare.empty() ? "" : " The closest is " + quote(closest_name(request.name, spare)) + ".");
  }
  if (!others.empty()) add_note(sheet.table.notes, "also lacks {}.", name_list(others));
}

/// A long file has no row for a sensor that was silent, so a few of a model's signals may be
/// absent. A part of a feed may have any of them.
void require_columns(std::span<Sheet> sheets, std::span<const Request> requests,
                     std::span<const std::vector<Column*>> columns) {
  if (sheets[0].table.from_feed) {
    if (!sheets[0].is_long()) note_absent(sheets[0], requests, columns[0]);
    return;
  }
  std::vector<const Request*> absent;
  for (size_t i = 0; i < requests.size(); ++i) {
    const auto lacks = [i](const std::vector<Column*>& matched) { return matched[i] == nullptr; };
    if (std::ranges::all_of(columns, lacks)) absent.push_back(&requests[i]);
  }
  const auto signals = static_cast<size_t>(std::ranges::count_if(requests, &Request::is_signal));
  std::vector<std::string> silent;
  for (const Request* request : absent) {
    if (!sheets[0].is_long() || request->role != Role::model_signal ||
        2 * absent.size() > signals) {
      refuse_absent(sheets[0], columns[0], *request);
    }
    silent.push_back(request->name);
  }
  if (!silent.empty()) add_note(sheets[0].table.notes, "has no rows for {}.", name_list(silent));
}

/// In a feed, any text but a broken number is how a sensor says that it has failed.
const Tally& bad_cells(const Batch& table, const Column& column) {
  if (table.from_feed) return column.broken_numbers();
  return column.cells(CellKind::number).count == 0 ? column.text()
                                                   : column.cells(CellKind::garbled);
}

void check_numbers(Batch& table, const Column& column, Role role) {
  const Tally& bad = bad_cells(table, column);
  if (bad.count == 0) {
    if (const Tally& codes = column.cells(CellKind::garbled); codes.count > 0) {
      add_note(table.notes, "took {} as missing in {}, such as {}.", counted(codes.count, "code"),
               quote(column.name()), codes.first());
    }
    return;
  }
  refuse("{}, line {}: {} in column {} is not a number{}. Correct or empty {}{}.", table.file,
         bad.line, quote(bad.text), quote(column.name()),
         bad.count > 1 ? fmt::format(", nor are {} more", fmt::group_digits(bad.count - 1)) : "",
         bad.count > 1 ? "those cells" : "the cell",
         role == Role::signal ? ", or leave the column out with `ignore`" : "");
}

std::vector<double> take_labels(const Sheet& sheet, Column& column) {
  const auto refuse_label = [&](size_t line, const std::string& found) {
    refuse("{}, line {}: column {} holds {}, but a label must be 0 or 1, or false or true.",
           sheet.table.file, line, quote(column.name()), found);
  };
  for (const Tally* bad : {&column.text(), &column.cells(CellKind::missing)}) {
    if (bad->count > 0) refuse_label(bad->line, bad->text.empty() ? "nothing" : quote(bad->text));
  }
  // No label has thousands, so "1,000" can only be 1.
  const bool has_comma = column.cells(Mark::unclear_comma).count > 0;
  std::vector<double> values = column.take_values(has_comma ? Mark::comma : Mark::point);
  for (size_t row = 0; row < values.size(); ++row) {
    if (values[row] == 0 || values[row] == 1) continue;
    refuse_label(sheet.tracks[sheet.track_of(column)].lines[row], fmt::to_string(values[row]));
  }
  return values;
}

/// For a column whose cells have units. Files that follow each other keep to the first one's.
std::string unit_to_take(const Batch& table, const Column& column, const Request& request) {
  if (!request.model_unit.empty()) return request.model_unit;
  if (!request.channel->unit.empty()) return request.channel->unit;
  const UnitTally& last = column.units().back();
  // Dashboards shorten 1,200 to "1.2 K".
  if (request.role == Role::model_signal && (column.units().size() > 1 || last.unit == "K")) {
    refuse(
        "{}, line {}: {} in column {} cannot be converted, as the model's training data stated no "
        "unit. Write plain numbers, as in training.",
        table.file, last.cells.line, quote(last.cells.text), quote(column.name()));
  }
  return choose_unit(table, column);
}

std::vector<double> take_in_order(Sheet& sheet, Column& column, const Request& request) {
  const bool is_label = request.role == Role::labels;
  if (!is_label) check_numbers(sheet.table, column, request.role);
  std::string& unit = request.channel->unit;
  if (!is_label && !column.units().empty()) unit = unit_to_take(sheet.table, column, request);
  if (unit.empty()) unit = sheet.table.units[column.name()];
  std::vector<double> values =
      is_label ? take_labels(sheet, column) : take_values(sheet.table, column, unit);
  const std::vector<std::uint32_t>& order = sheet.tracks[sheet.track_of(column)].order;
  if (order.empty()) return values;
  return mapped(order, [&](std::uint32_t row) { return values[row]; });
}

void refuse_second_use(const Sheet& sheet, std::span<Column* const> columns,
                       const Request& request) {
  if (request.is_signal()) refuse_absent(sheet, columns, request);
  if (request.role != Role::labels) return;
  refuse(
      "`labels` names {0}, which is one of the model's signals, so the model would see the "
      "answers. If it holds the labels, train again with `ignore` {0}.",
      quote(request.name));
}

void take_sheet(Sheet& sheet, std::span<const Request> requests, std::span<Column* const> columns,
                const ReadOptions& options, Readings& readings) {
  std::map<size_t, size_t> clock_of_track;
  std::map<const Column*, const Channel*> taken;
  std::vector<const Column*> signals;
  std::vector<const Column*> others;
  Tally recased;
  for (size_t i = 0; i < requests.size(); ++i) {
    if (columns[i] == nullptr) continue;
    Column& column = *columns[i];
    const std::string& name = requests[i].name;
    Channel* const channel = requests[i].channel;
    if (const auto [first, fresh] = taken.try_emplace(&column, channel); !fresh) {
      refuse_second_use(sheet, columns, requests[i]);
      channel->pieces.push_back(first->second->pieces.back());
      continue;
    }
    const auto [clock, fresh] =
        clock_of_track.try_emplace(sheet.track_of(column), readings.clocks.size());
    if (fresh) readings.clocks.push_back(std::move(sheet.tracks[clock->first].ticks));
    channel->pieces.push_back({clock->second, take_in_order(sheet, column, requests[i])});
    (requests[i].is_signal() ? signals : others).push_back(&column);
    if (requests[i].is_signal() && column.name() != name) {
      recased.add(quote(column.name()) + " for " + quote(name), 0);
    }
  }
  if (recased.count > 0) {
    add_note(sheet.table.notes, "matched {} in another letter case, such as {}.",
             counted(recased.count, "name"), recased.text);
  }
  account_for_columns(sheet, signals, others, options, readings.skipped);
}

/// Files in a row may repeat each other's rows, but not contradict them.
void order_pieces(Channel& channel, const Readings& readings, std::span<const std::string> files) {
  if (channel.pieces.empty()) return;
  std::ranges::sort(channel.pieces, {}, [&](const Piece& piece) {
    return std::pair(readings.clocks[piece.clock].front(), piece.clock);
  });
  const Piece* latest = channel.pieces.data();
  for (const Piece& piece : std::span(channel.pieces).subspan(1)) {
    const auto& earlier = readings.clocks[latest->clock];
    const auto& later = readings.clocks[piece.clock];
    auto old = static_cast<size_t>(std::ranges::lower_bound(earlier, later[0]) - earlier.begin());
    for (size_t row = 0; row < later.size() && old < earlier.size(); ++row, ++old) {
      if (earlier[old] == later[row] && !std::islessgreater(latest->values[old], piece.values[row]))
        continue;
      refuse(
          "{} and {} overlap, and differ in {} at {}. Remove from one the times that both have. If "
          "they are different machines, put each in a folder of its own.",
          files[latest->clock], files[piece.clock], quote(channel.name),
          time_text(later[row], readings.kind));
    }
    if (later.back() > earlier.back()) latest = &piece;
  }
}

/// A condition may say "motor\rpm" where the motor is the only component.
std::string switch_column(std::span<const Sheet> sheets, const std::string& name) {
  const auto has_component = [](const Column& column) {
    return column.name().find('\\') != kNowhere;
  };
  const bool several = std::ranges::any_of(sheets, [&](const Sheet& sheet) {
    return std::ranges::any_of(sheet.table.columns, has_component);
  });
  return several ? name : name.substr(name.rfind('\\') + 1);
}

std::string model_unit(const ReadOptions& options, size_t signal) {
  const std::string_view unit =
      signal < options.units.size() ? unit_of_readings(options.units[signal]) : "";
  if (!unit.empty() || !options.feed || options.feed->numbers == nullptr) return std::string(unit);
  return options.feed->numbers->first_unit(signal);
}

std::string feed_unit(const ReadOptions& options, const std::string& name) {
  const auto* const units = options.feed ? options.feed->other_units : nullptr;
  return units != nullptr && units->contains(name) ? units->at(name) : "";
}

}  // namespace

Readings take_channels(std::span<Sheet> sheets, std::span<const std::string> signals,
                       const ReadOptions& options) {
  Readings readings{.kind = sheets[0].kind(), .labels = {options.label_column}};
  for (const std::string& name : signals) {
    if (is_listed(options.ignore, name)) {
      refuse("`ignore` names {}, which the model needs.", quote(name));
    }
    readings.signals.push_back({name});
  }
  for (const std::string& text : options.conditions())
    readings.switches.push_back({switch_column(sheets, Condition(text).column())});
  std::vector<Request> requests;
  requests.reserve(readings.signals.size());
  for (Channel& one : readings.signals) {
    const bool is_wanted = requests.size() < options.wanted.size();
    requests.push_back(
        {one.name, is_wanted ? Role::model_signal : Role::signal, &one,
         is_wanted ? model_unit(options, requests.size()) : feed_unit(options, one.name)});
  }
  if (!options.label_column.empty())
    requests.push_back({options.label_column, Role::labels, &readings.labels});
  for (Channel& one : readings.switches) requests.push_back({one.name, Role::switch_column, &one});

  std::vector<std::vector<Column*>> columns;
  for (Sheet& sheet : sheets) columns.push_back(match_columns(sheet.table, requests));
  require_columns(sheets, requests, columns);
  require_alike(sheets, requests, columns);
  FeedNumbers* const feed = options.feed ? options.feed->numbers : nullptr;
  if (feed != nullptr) feed->settle(sheets[0].table, columns[0]);
  std::vector<std::string> file_of_clock;
  for (size_t i = 0; i < sheets.size(); ++i) {
    take_sheet(sheets[i], requests, columns[i], options, readings);
    file_of_clock.resize(readings.clocks.size(), sheets[i].table.file);
  }
  if (feed != nullptr) feed->note_units(columns[0]);
  for (const Request& request : requests) order_pieces(*request.channel, readings, file_of_clock);
  return readings;
}

}  // namespace mscred
