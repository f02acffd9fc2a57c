#include "data/table/column_names.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/text.h"
#include "data/refuse.h"
#include "data/time/time_text.h"

namespace mscred {
namespace {

// Over fewer rows, a signal may well rise by chance.
constexpr std::size_t kRowsThatShowATime = 20;

void name_by_place(Layout& layout) {
  std::size_t width = 0;
  for (const Record& row : layout.first_rows) width = std::max(width, row.filled_width());
  width = std::min(width, layout.contents.size());
  for (std::size_t column = 1; column <= width; ++column) {
    layout.names.push_back(fmt::format("column {}", column));
  }
  const bool counts_time = width > 1 && layout.contents[0] == Content::numbers &&
                           layout.first_rows.size() >= kRowsThatShowATime && rises(layout, 0);
  if (counts_time) layout.names[0] = "time";
  layout.notes.push_back(
      fmt::format("line {} holds data and no names, so the columns are named by their place{}.",
                  layout.header.line, counts_time ? "; the first rises, and is the time" : ""));
}

void name_from_header(Layout& layout) {
  std::vector<std::string>& names = layout.names = layout.header.fields;
  names.resize(layout.header.filled_width());
  // NumPy writes the header as a comment.
  if (names[0].starts_with("# ") && !names[0].starts_with("# of ")) names[0].erase(0, 2);
  if (layout.delimiter == ' ' && names[0] == "#") names.erase(names.begin());
  for (std::string& name : names) {
    std::ranges::replace(name, '\n', ' ');
    // What pandas calls a column that had no name.
    if (name.starts_with("Unnamed: ")) name.clear();
  }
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
  layout.notes.push_back(fmt::format(
      "some columns share a name, and are told apart by their order, as {}.", name_list(numbered)));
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

void name_columns(Layout& layout, const std::string& file) {
  if (layout.header.fields.empty()) {
    name_by_place(layout);
  } else {
    name_from_header(layout);
    if (layout.delimiter == ' ') fit_aligned_names(layout, file);
    number_repeated_names(layout);
  }
  layout.contents.resize(layout.names.size());
}

}  // namespace mscred
