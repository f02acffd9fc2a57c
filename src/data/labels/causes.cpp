#include "data/labels/causes.h"

#include <algorithm>

#include "core/text.h"
#include "data/labels/ranges.h"
#include "data/refuse.h"
#include "data/table/cell.h"

namespace mscred {
namespace {

constexpr std::string_view kNameSeparators = " \t\n,;|";

[[noreturn]] void refuse_unknown_name(std::string_view text, std::span<const std::string> names,
                                      const std::string& where) {
  // The name cannot have been meant to have more words than any signal has.
  std::ptrdiff_t spaces = 0;
  for (const std::string& name : names) spaces = std::max(spaces, std::ranges::count(name, ' '));
  const auto* end = std::ranges::find_if(text, [&](char letter) {
    return letter == ' ' ? spaces-- == 0 : kNameSeparators.find(letter) != kNowhere;
  });
  const std::string_view name(text.begin(), end);
  refuse("{}: the model has no signal {}. The closest is {}.", where, quote(name),
         quote(closest_name(name, names)));
}

/// Names may hold the separators themselves, so the list is matched against the known names, and
/// must divide into them in one way only.
std::vector<size_t> split_names(std::string_view text, std::span<const std::string> names,
                                const std::string& where) {
  if (const auto whole = std::ranges::find(names, text); whole != names.end()) {
    return {static_cast<size_t>(whole - names.begin())};
  }
  struct Division {
    size_t ways = 0;  ///< counted up to 2
    std::vector<size_t> signals;
  };
  const auto next_name = [&](size_t from) {
    return std::min(text.find_first_not_of(kNameSeparators, from), text.size());
  };
  std::vector<Division> up_to(text.size() + 1);
  up_to[next_name(0)].ways = 1;
  size_t furthest = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (up_to[at].ways == 0) continue;
    furthest = at;
    std::vector<size_t> before = std::move(up_to[at].signals);
    for (size_t signal = 0; signal < names.size(); ++signal) {
      const size_t end = at + names[signal].size();
      if (!text.substr(at).starts_with(names[signal])) continue;
      if (end < text.size() && next_name(end) == end) continue;
      Division& longer = up_to[next_name(end)];
      longer = {std::min<size_t>(2, longer.ways + up_to[at].ways), before};
      longer.signals.push_back(signal);
    }
  }
  if (up_to.back().ways == 0) refuse_unknown_name(text.substr(furthest), names, where);
  if (up_to.back().ways > 1) {
    refuse("{}: {} can be divided into signals in two ways. Put ; between the names.", where,
           quote(text));
  }
  return up_to.back().signals;
}

/// The columns named like "signals", or else all after the range.
std::vector<size_t> signal_columns(const RangeTable& table, const Record& record) {
  std::vector<size_t> named;
  std::vector<size_t> unnamed;
  std::vector<size_t> later;
  for (size_t column = 0; column < std::max(record.fields.size(), table.names.size()); ++column) {
    if (column > std::max(table.start_column, table.end_column)) later.push_back(column);
    if (column >= table.names.size()) {
      unnamed.push_back(column);
    } else if (lower_case(table.names[column]).starts_with("signal")) {
      named.push_back(column);
    }
  }
  if (named.empty()) return later;
  // A list without quotes runs on past the header.
  if (named.back() + 1 == table.names.size())
    named.insert(named.end(), unnamed.begin(), unnamed.end());
  return named;
}

}  // namespace

std::vector<KnownCause> read_causes(const Document& file, Series& series,
                                    const ReadOptions& options) {
  const auto [table, rows] = read_ranges(file, series, options);
  std::vector<KnownCause> causes;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Record& record = table.records[i];
    const std::string where = fmt::format("{}, line {}", table.file, record.line);
    std::vector<size_t> signals;
    for (const size_t column : signal_columns(table, record)) {
      for (const size_t signal : split_names(record.field(column), series.names, where)) {
        if (!is_listed(signals, signal)) signals.push_back(signal);
      }
    }
    if (signals.empty())
      refuse("{} names no signal. Write each cause as start,end,signals.", where);
    causes.push_back({rows[i], std::move(signals)});
  }
  return causes;
}

}  // namespace mscred
