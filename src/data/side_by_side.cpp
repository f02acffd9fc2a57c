#include "data/side_by_side.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <set>

#include "core/text.h"
#include "data/column_roles.h"
#include "data/condition.h"
#include "data/input_files.h"
#include "data/refuse.h"

namespace mscred {
namespace {

using std::size_t;

/// The first and last time of some sheets.
struct Period {
  std::int64_t first = std::numeric_limits<std::int64_t>::max();
  std::int64_t last = std::numeric_limits<std::int64_t>::min();

  void add(const Sheet& sheet) {
    for (const Track& track : sheet.tracks) {
      first = std::min(first, track.ticks.front());
      last = std::max(last, track.ticks.back());
    }
  }
};

/// Files in a row may share some rows too, but not most of them.
bool run_together(std::vector<Period> periods) {
  std::ranges::sort(periods, {}, &Period::first);
  const auto together = [](const Period& earlier, const Period& later) {
    const double shared = ticks_between(later.first, std::min(earlier.last, later.last));
    return later.first == earlier.first || 2 * shared > ticks_between(later.first, later.last);
  };
  return std::ranges::adjacent_find(periods, together) != periods.end();
}

std::string folder_of(const Sheet& sheet) {
  return sheet.path.parent_path().filename().string();
}

bool is_utf8(std::string text) {
  std::string copy = text;
  std::array<char*, 2> at{text.data(), copy.data()};
  std::array<size_t, 2> left{text.size(), copy.size()};
  iconv_t converter = iconv_open("UTF-8", "UTF-8");
  iconv(converter, at.data(), left.data(), &at[1], &left[1]);
  iconv_close(converter);
  return left[0] == 0;
}

void rename(Sheet& sheet, Column& column, const std::string& name) {
  Table& table = sheet.table;
  if (!is_utf8(name))
    refuse("{} names a signal, so its path must be UTF-8. Rename it.", table.file);
  if (table.units.contains(column.name())) table.units[name] = table.units[column.name()];
  table.header.push_back(name);
  column.rename(name);
}

/// The one column of numbers, or of nothing at all, if there is just one.
Column* lone_column(Sheet& sheet, const ReadOptions& options) {
  if (sheet.is_long()) return nullptr;
  Column* lone = nullptr;
  for (Column& column : sheet.table.columns) {
    const std::string& name = column.name();
    if (name.empty() || names_remark(name) || names_id(name)) continue;
    if (name == options.label_column || std::ranges::count(options.ignore, name) > 0) continue;
    if (!column.holds_numbers() && !names_value(name)) continue;
    if (lone != nullptr) return nullptr;
    lone = &column;
  }
  return lone;
}

std::string lone_name(const Sheet& sheet, const Column& column) {
  return bare_name(sheet.path) + (names_value(column.name()) ? "" : "\\" + column.name());
}

void name_lone_columns(std::span<Sheet> sheets, const ReadOptions& options) {
  // The same file name in several folders is told apart by the folder.
  std::map<std::string, std::map<std::string, Period>> files_by_column;
  const auto kind_of = [](const Column& column) {
    return names_value(column.name()) ? "" : column.name();
  };
  for (Sheet& sheet : sheets) {
    const Column* lone = lone_column(sheet, options);
    if (lone != nullptr) files_by_column[kind_of(*lone)][bare_name(sheet.path)].add(sheet);
  }
  std::set<std::string> shared;
  for (const auto& [name, files] : files_by_column) {
    std::vector<Period> periods;
    for (const auto& [file, period] : files) periods.push_back(period);
    if (run_together(periods)) shared.insert(name);
  }
  for (Sheet& sheet : sheets) {
    Column* lone = lone_column(sheet, options);
    if (lone != nullptr && shared.contains(kind_of(*lone))) {
      rename(sheet, *lone, lone_name(sheet, *lone));
    }
  }
}

void name_by_folder(std::span<Sheet> sheets, const ReadOptions& options) {
  std::map<std::string, Period> folders;
  for (const Sheet& sheet : sheets) folders[folder_of(sheet)].add(sheet);
  std::vector<Period> periods;
  for (const auto& [folder, period] : folders) periods.push_back(period);
  if (!run_together(periods)) return;
  for (Sheet& sheet : sheets) {
    for (Column& column : sheet.table.columns) {
      const std::string name = column.name();
      if (name.empty() || folder_of(sheet).empty() || names_id(name)) continue;
      if (std::ranges::count(options.ignore, name) > 0) continue;
      rename(sheet, column, folder_of(sheet) + "\\" + name);
    }
  }
}

/// What may stand before the backslash: the folder, or the file's name, less a date as in
/// pump_20210131.csv.
std::vector<std::string> owners_of(const Sheet& sheet) {
  const std::string file = bare_name(sheet.path);
  std::vector<std::string> owners{folder_of(sheet), file};
  constexpr std::ptrdiff_t kDateDigits = 8;
  for (size_t end = file.size();
       end-- > 1 &&
       (is_digit(file[end]) || std::string_view("_- T").find(file[end]) != kNowhere);) {
    const bool dated = std::ranges::count_if(file.substr(end), is_digit) >= kDateDigits;
    if (dated && !is_digit(file[end])) owners.push_back(file.substr(0, end));
  }
  return owners;
}

void name_as_wanted(Sheet& sheet, const std::set<std::string>& wanted, const ReadOptions& options) {
  const Column* lone = lone_column(sheet, options);
  const std::vector<std::string> owners = owners_of(sheet);
  for (Column& column : sheet.table.columns) {
    if (wanted.contains(column.name())) continue;
    std::vector<std::string> names;
    for (const std::string& owner : owners) names.push_back(owner + "\\" + column.name());
    if (&column == lone) {
      names.push_back(folder_of(sheet) + "\\" + lone_name(sheet, column));
      if (names_value(column.name())) names.insert(names.end(), owners.rbegin(), owners.rend());
    }
    // The longest fit is the surest: "temp_2.csv" is not "temp".
    std::ranges::stable_sort(names, std::greater(), &std::string::size);
    const auto found =
        std::ranges::find_if(names, [&](auto& name) { return wanted.contains(name); });
    if (found != names.end()) rename(sheet, column, *found);
  }
}

}  // namespace

void name_by_file(std::span<Sheet> sheets, const ReadOptions& options) {
  if (sheets[0].kind() == TimeKind::row_number) return;
  if (options.wanted.empty()) {
    name_lone_columns(sheets, options);
    name_by_folder(sheets, options);
    return;
  }
  std::set<std::string> wanted(options.wanted.begin(), options.wanted.end());
  for (const std::string& text : options.conditions()) wanted.insert(Condition(text).column());
  if (!options.label_column.empty()) wanted.insert(options.label_column);
  for (Sheet& sheet : sheets) name_as_wanted(sheet, wanted, options);
}

}  // namespace mscred
