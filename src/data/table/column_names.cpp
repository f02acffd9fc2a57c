#include "data/table/column_names.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "core/text.h"
#include "data/refuse.h"
#include "data/table/cell.h"
#include "data/table/units.h"
#include "data/time/time_text.h"

namespace mscred {
namespace {

// Over fewer rows, a signal may well rise by chance.
constexpr std::size_t kRowsThatShowATime = 20;

/// Names that run over the header's line and the one next to it.
struct JoinedNames {
  std::size_t other_line = 0;
  std::vector<std::string> names;  ///< one for each of the header's fields
  bool is_needed = false;          ///< The header's line alone would not do.
};

/// Where a word stands in its line, in characters.
struct Extent {
  size_t begin = 0;
  size_t end = 0;
};

std::vector<Extent> word_extents(std::string_view text, size_t line) {
  for (; line > 1 && !text.empty(); --line) {
    text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size() - 1));
    text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  }
  std::vector<Extent> words;
  size_t at = 0;
  for (const char byte : text.substr(0, text.find_first_of("\r\n"))) {
    // No one knows how wide a tab was.
    if (byte == '\t') return {};
    if ((byte & 0xC0) == 0x80) continue;
    ++at;
    if (byte == ' ') continue;
    if (words.empty() || words.back().end + 1 < at) words.push_back({at - 1});
    words.back().end = at;
  }
  return words;
}

/// The word above each name. Empty for a title, whose words keep to no columns.
std::vector<std::string> words_above(const Record& above, const Record& header,
                                     std::string_view text) {
  const std::vector<Extent> upper = word_extents(text, above.line);
  const std::vector<Extent> lower = word_extents(text, header.line);
  if (upper.size() != above.fields.size() || lower.size() != header.fields.size()) return {};
  if (upper.size() < 2 || (upper.size() == 2 && upper[0].end + 1 == upper[1].begin)) return {};
  std::vector<std::string> words(lower.size());
  for (size_t word = 0; word < upper.size(); ++word) {
    const auto first = std::ranges::upper_bound(lower, upper[word].begin, {}, &Extent::end);
    const auto last = std::ranges::lower_bound(lower, upper[word].end, {}, &Extent::begin);
    const auto column = static_cast<size_t>(first - lower.begin());
    if (last - first != 1 || column == 0 || !words[column].empty()) return {};
    words[column] = above.fields[word];
  }
  return words;
}

bool is_of_times(const Layout& layout, size_t column) {
  if (is_time_name(layout.header.field(column))) return true;
  return layout.delimiter != ' ' && column < layout.contents.size() &&
         (layout.contents[column] == Content::dates ||
          layout.contents[column] == Content::times_of_day);
}

/// With `spread`, a word of the upper line also stands for the empty cells after it, as a
/// spreadsheet saves cells that were merged.
std::vector<std::string> join_cells(const Layout& layout, const Record& upper, const Record& lower,
                                    bool spread) {
  std::vector<std::string> names(std::max(layout.header.fields.size(), lower.filled_width()));
  std::string_view group;
  for (size_t column = 0; column < names.size(); ++column) {
    const std::string_view own = lower.field(column);
    if (!spread || !upper.field(column).empty() || own.empty()) group = upper.field(column);
    if (is_of_times(layout, column)) {
      names[column] = layout.header.field(column);
      group = {};
    } else {
      names[column].append(group).append(group.empty() || own.empty() ? "" : " ").append(own);
    }
  }
  return names;
}

bool tells_columns_apart(std::span<const std::string> names, std::span<const Content> contents) {
  std::set<std::string_view> seen;
  for (size_t column = 0; column < std::min(names.size(), contents.size()); ++column) {
    const bool lacks_name = column > 0 && contents[column] == Content::numbers;
    if (names[column].empty() ? lacks_name : !seen.insert(names[column]).second) return false;
  }
  return true;
}

/// Not a title, a setting such as "Interval,60", or the units.
bool could_be_part_of_names(const Record& row, const Layout& layout) {
  const auto rest = std::span(row.fields).subspan(1);
  const auto filled = std::ssize(rest) - std::ranges::count_if(rest, &std::string::empty);
  if (filled < 2 || 3 * std::ranges::count_if(rest, looks_like_unit) > 2 * filled) return false;
  if (row.fields[0].empty()) return true;
  return row.fields.size() == layout.header.fields.size() && !is_comment(row.fields[0]) &&
         std::ranges::none_of(rest, could_be_time);
}

/// Each way to read names from two lines, the likeliest first.
std::vector<JoinedNames> join_header_rows(const Layout& layout, const Document& file) {
  const Record& header = layout.header;
  const bool has_above = !layout.titles.empty() && layout.titles.back().line + 1 == header.line;
  if (layout.delimiter == ' ') {
    if (!has_above || is_rule(layout.titles.back())) return {};
    const Record above{.fields = words_above(layout.titles.back(), header, file.text)};
    if (above.fields.empty()) return {};
    return {{header.line - 1, join_cells(layout, above, header, /*spread=*/false), true}};
  }
  std::vector<JoinedNames> ways;
  const bool falls_short = !tells_columns_apart(header.fields, layout.contents);
  const auto add = [&](const Record& other, const Record& upper, const Record& lower) {
    if (is_rule(other) || !could_be_part_of_names(other, layout)) return;
    for (const bool spread : {false, true}) {
      std::vector<std::string> names = join_cells(layout, upper, lower, spread);
      const bool helps = falls_short && tells_columns_apart(names, layout.contents);
      ways.push_back({other.line, std::move(names), helps});
    }
  };
  if (has_above) add(layout.titles.back(), layout.titles.back(), header);
  if (!layout.labels.empty()) add(layout.labels[0], header, layout.labels[0]);
  return ways;
}

void name_by_place(Layout& layout) {
  std::size_t width = 0;
  for (const Record& row : layout.first_rows) width = std::max(width, row.filled_width());
  width = std::min(width, layout.contents.size());
  for (std::size_t column = 1; column <= width; ++column) {
    layout.names.push_back(fmt::format("column {}", column));
  }
  const bool counts_time = width > 1 && layout.contents[0] == Content::numbers &&
                           !is_listed(layout.contents, Content::dates) &&
                           layout.first_rows.size() >= kRowsThatShowATime && rises(layout, 0);
  if (counts_time) layout.names[0] = "time";
  add_note(layout.notes,
           "line {} holds data and no names, so the columns are named by their place{}.",
           layout.header.line, counts_time ? "; the first rises, and is the time" : "");
}

std::vector<std::string> tidied(std::vector<std::string> names, char delimiter) {
  while (names.size() > 1 && names.back().empty()) names.pop_back();
  // NumPy writes the header as a comment.
  if (names[0].starts_with("# ") && !names[0].starts_with("# of ")) names[0].erase(0, 2);
  if (delimiter == ' ' && names[0] == "#") names.erase(names.begin());
  for (std::string& name : names) {
    std::ranges::replace(name, '\n', ' ');
    // What pandas calls a column that had no name.
    if (name.starts_with("Unnamed: ")) name.clear();
  }
  return names;
}

std::size_t count_wanted(std::vector<std::string> names, std::span<const std::string> wanted) {
  number_repeats(names);
  std::set<std::string> present;
  for (const std::string& name : names) present.insert(lower_case(name));
  return static_cast<std::size_t>(std::ranges::count_if(wanted, [&](const std::string& name) {
    // A signal's name may have its component in front.
    return present.contains(lower_case(name)) ||
           present.contains(lower_case(name.substr(name.rfind('\\') + 1)));
  }));
}

/// Returns the line that was joined to the header's, or 0.
std::size_t name_from_header(Layout& layout, const Document& file,
                             std::span<const std::string> wanted) {
  std::vector<JoinedNames> ways = join_header_rows(layout, file);
  ways.insert(ways.begin(), JoinedNames{.names = layout.header.fields});
  for (JoinedNames& way : ways) way.names = tidied(std::move(way.names), layout.delimiter);
  const JoinedNames& best = *std::ranges::max_element(ways, {}, [&](const JoinedNames& way) {
    return std::pair(count_wanted(way.names, wanted), way.is_needed);
  });
  layout.names = best.names;
  if (best.other_line == 0) return 0;
  const auto [upper, lower] = std::minmax(layout.header.line, best.other_line);
  add_note(layout.notes, "joined the names on lines {} and {}.", upper, lower);
  return best.other_line;
}

/// Spaces split a date from its time of day, though the two may share one name.
void fit_aligned_names(Layout& layout, const std::string& file) {
  std::vector<std::string>& names = layout.names;
  const auto pair =
      std::ranges::search(layout.contents, std::array{Content::dates, Content::times_of_day});
  const auto clock = static_cast<std::size_t>(pair.begin() - layout.contents.begin()) + 1;
  if (!pair.empty() && names.size() + 1 == layout.contents.size()) {
    names.insert(names.begin() + static_cast<std::ptrdiff_t>(clock), "time of day");
  } else if (names.size() != layout.contents.size() ||
             (!pair.empty() && !may_be_time_name(names[clock]))) {
    refuse(
        "{}: the words on line {} do not match the {} that spaces divide the data into. Put quotes "
        "around names that hold a space.",
        file, layout.header.line, counted(layout.contents.size(), "column"));
  }
}

void number_repeated_names(Layout& layout) {
  const std::vector<std::string> numbered = number_repeats(layout.names);
  if (numbered.empty()) return;
  add_note(layout.notes, "some columns share a name, and are told apart by their order, as {}.",
           name_list(numbered));
}

}  // namespace

std::vector<std::string> number_repeats(std::vector<std::string>& names) {
  std::set<std::string> taken(names.begin(), names.end());
  std::map<std::string, std::size_t> last_number;
  std::vector<std::string> numbered;
  for (std::string& name : names) {
    std::size_t& number = last_number[name];
    if (++number == 1 || name.empty()) continue;
    while (!taken.insert(fmt::format("{} ({})", name, number)).second) ++number;
    name = numbered.emplace_back(fmt::format("{} ({})", name, number));
  }
  return numbered;
}

std::size_t name_columns(Layout& layout, const Document& file,
                         std::span<const std::string> wanted) {
  std::size_t joined_line = 0;
  if (layout.header.fields.empty()) {
    name_by_place(layout);
  } else {
    joined_line = name_from_header(layout, file, wanted);
    if (layout.delimiter == ' ') fit_aligned_names(layout, file.name);
    number_repeated_names(layout);
  }
  layout.contents.resize(layout.names.size());
  return joined_line;
}

bool is_named_by_place(std::string_view name) {
  const size_t last_other = name.find_last_not_of("0123456789)");
  const std::string_view stem = name.substr(0, last_other + 1);
  return stem.size() < name.size() && (stem == "column " || stem.ends_with(" ("));
}

NameMatcher::NameMatcher(std::span<const std::string> names, std::string file)
    : file_(std::move(file)) {
  for (std::size_t place = 0; place < names.size(); ++place)
    by_letters_.emplace(lower_case(names[place]), std::pair(names[place], place));
}

std::optional<std::size_t> NameMatcher::find(const std::string& name,
                                             const std::set<std::string_view>& taken) const {
  std::vector<std::size_t> matches;
  for (auto [entry, end] = by_letters_.equal_range(lower_case(name)); entry != end; ++entry) {
    const auto& [spelling, place] = entry->second;
    if (spelling == name) return place;
    if (!taken.contains(spelling)) matches.push_back(place);
  }
  if (matches.size() > 1) {
    refuse("{} has {} columns named {} in other letter cases. Give one exactly that name.", file_,
           matches.size(), quote(name));
  }
  return matches.empty() ? std::nullopt : std::optional(matches[0]);
}

}  // namespace mscred
