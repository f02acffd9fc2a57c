#include <iconv.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "core/text.h"
#include "data/align/condition.h"
#include "data/refuse.h"
#include "data/sheets/sheet.h"
#include "data/table/column_roles.h"
#include "formats/input_files.h"

namespace mscred {
namespace {

// Exports put a date in their file's or folder's name. It is no part of what they are named for.

/// When a file's rows begin and end, in days since 1970. Digits that mean a time far from then are
/// a serial number.
struct DayRange {
  std::int64_t first = 0;
  std::int64_t last = 0;
};

// A file may be named for its export, long after its rows, but not for a day long before them.
constexpr std::int64_t kMostDaysBeforeRows = 366;
// Ten digits are often a serial number, so seconds since 1970 must lie near the rows.
constexpr std::int64_t kMostDaysFromEpoch = 31;
constexpr std::string_view kStampSeparators = "_- ";

bool is_date_part(std::string_view text) {
  return text.find_first_not_of("0123456789_- T") == kNowhere;
}

/// `digits` are eight, as in 20210131.
bool is_likely_day(std::string_view digits, std::optional<DayRange> rows) {
  if (!digits.starts_with("19") && !digits.starts_with("20")) return false;
  const int date = number_in<int>(digits).value_or(0);
  const auto day = std::chrono::year(date / 10'000) / (date / 100 % 100) / (date % 100);
  return day.ok() && (!rows || std::chrono::sys_days(day).time_since_epoch().count() >=
                                   rows->first - kMostDaysBeforeRows);
}

bool is_likely_epoch(std::string_view digits, std::optional<DayRange> rows) {
  if (digits.size() != 10 || digits[0] != '1') return false;
  const std::int64_t day = number_in<std::int64_t>(digits).value_or(0) / 86'400;
  return !rows ||
         (day >= rows->first - kMostDaysFromEpoch && day <= rows->last + kMostDaysFromEpoch);
}

bool is_stamp(std::string_view text, std::optional<DayRange> rows) {
  if (text.ends_with('Z')) text.remove_suffix(1);
  if (!is_date_part(text)) return false;
  const std::string_view digits = take_while(text, is_digit);
  if (text.empty() && is_likely_epoch(digits, rows)) return true;
  if (digits.size() != 4) {
    // Down to the day, hour, minute, second or millisecond.
    return is_one_of(std::to_string(digits.size()), "|8|10|12|14|17|") &&
           is_likely_day(digits.substr(0, 8), rows);
  }
  std::string day(digits);
  for (int part = 0; part < 2 && !text.empty(); ++part) {
    text.remove_prefix(1);
    const std::string_view two = take_while(text, is_digit);
    if (two.size() != 2) return false;
    day += two;
  }
  return day.size() == 8 && is_likely_day(day, rows);
}

bool starts_with_year(std::string_view text, std::optional<DayRange> rows) {
  const std::string_view digits = take_while(text, is_digit);
  return digits.size() >= 4 && is_likely_day(std::string(digits.substr(0, 4)) + "1231", rows);
}

/// "pump" for pump_2021-01-31.csv, pump20210131130500.csv and pump_1612098300.csv.
std::string undated_name(const std::filesystem::path& file, std::optional<DayRange> rows) {
  std::string name = bare_name(file);
  if (is_stamp(name, rows)) return name;
  for (std::size_t start = 1; start < name.size(); ++start) {
    if (!is_stamp(std::string_view(name).substr(start), rows)) continue;
    const bool separated = start > 1 && kStampSeparators.find(name[start - 1]) != kNowhere;
    return name.substr(0, start - (separated ? 1 : 0));
  }
  return name;
}

/// "pump" for pump/2021/01/a.csv.
std::string undated_folder(const std::filesystem::path& file, std::optional<DayRange> rows) {
  std::error_code unknown;
  std::filesystem::path owner = absolute(file, unknown).lexically_normal().parent_path();
  for (auto folder = owner; folder.has_filename() && is_date_part(folder.filename().string());
       folder = folder.parent_path()) {
    if (starts_with_year(folder.filename().string(), rows)) owner = folder.parent_path();
  }
  return owner.filename().string();
}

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
bool run_together(const std::map<std::string, Period>& by_name) {
  std::vector<Period> periods = mapped(by_name, [](const auto& item) { return item.second; });
  std::ranges::sort(periods, {}, &Period::first);
  const auto together = [](const Period& earlier, const Period& later) {
    const double shared = ticks_between(later.first, std::min(earlier.last, later.last));
    return later.first == earlier.first || 2 * shared > ticks_between(later.first, later.last);
  };
  return std::ranges::adjacent_find(periods, together) != periods.end();
}

std::optional<DayRange> days_of(const Sheet& sheet) {
  if (!has_dates(sheet.kind())) return std::nullopt;
  Period period;
  period.add(sheet);
  return DayRange{period.first / kTicksPerDay, period.last / kTicksPerDay};
}

std::string folder_of(const Sheet& sheet) {
  return undated_folder(sheet.path, days_of(sheet));
}

std::string file_of(const Sheet& sheet) {
  return undated_name(sheet.path, days_of(sheet));
}

/// What a model may call the file, the likeliest first: it knows which digits are a time.
std::vector<std::string> possible_names(const Sheet& sheet) {
  constexpr std::ptrdiff_t kDateDigits = 8;
  const std::string whole = bare_name(sheet.path);
  std::vector<std::string> names{whole, file_of(sheet), undated_name(sheet.path, std::nullopt)};
  std::ptrdiff_t digits = 0;
  const size_t last_letter = whole.find_last_not_of("0123456789_- T");
  for (size_t end = whole.size() - 1; last_letter != kNowhere && end > last_letter; --end) {
    if (is_digit(whole[end])) {
      ++digits;
    } else if (digits >= kDateDigits) {
      names.push_back(whole.substr(0, end));
    }
  }
  return names;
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
  Batch& table = sheet.table;
  if (!is_utf8(name))
    refuse("{} names a signal, so its path must be UTF-8. Rename it.", table.file);
  if (table.units.contains(column.name())) table.units[name] = table.units[column.name()];
  std::ranges::replace(table.header, column.name(), name);
  column.rename(name);
}

/// The one column of numbers, or of nothing at all, if there is just one.
Column* lone_column(Sheet& sheet, const ReadOptions& options) {
  if (sheet.is_long()) return nullptr;
  Column* lone = nullptr;
  for (Column& column : sheet.table.columns) {
    const std::string& name = column.name();
    if (name.empty() || names_remark(name) || names_id(name)) continue;
    if (name == options.label_column || is_listed(options.ignore, name)) continue;
    if (!column.holds_numbers() && !names_value(name)) continue;
    if (lone != nullptr) return nullptr;
    lone = &column;
  }
  return lone;
}

std::string lone_name(const std::string& file, const Column& column) {
  return file + (names_value(column.name()) ? "" : "\\" + column.name());
}

void name_lone_columns(std::span<Sheet> sheets, const ReadOptions& options) {
  // The same file name in several folders is told apart by the folder, as is a column that has a
  // name of its own.
  std::map<std::string, std::map<std::string, Period>> files_by_column;
  const auto kind_of = [](const Sheet& sheet, const Column& column) {
    return names_value(column.name()) ? "" : folder_of(sheet) + "\\" + column.name();
  };
  for (Sheet& sheet : sheets) {
    const Column* lone = lone_column(sheet, options);
    if (lone != nullptr) files_by_column[kind_of(sheet, *lone)][file_of(sheet)].add(sheet);
  }
  std::set<std::string> shared;
  for (const auto& [name, files] : files_by_column) {
    if (run_together(files)) shared.insert(name);
  }
  for (Sheet& sheet : sheets) {
    Column* lone = lone_column(sheet, options);
    if (lone == nullptr) continue;
    if (shared.contains(kind_of(sheet, *lone))) {
      rename(sheet, *lone, lone_name(file_of(sheet), *lone));
    } else if (names_value(lone->name()) && files_by_column[""].size() > 1) {
      add_note(sheet.table.notes, "the files follow each other in time, so {} is one signal.",
               quote(lone->name()));
    }
  }
}

void name_by_folder(std::span<Sheet> sheets, const ReadOptions& options) {
  std::map<std::string, Period> folders;
  for (const Sheet& sheet : sheets) folders[folder_of(sheet)].add(sheet);
  if (!run_together(folders)) return;
  for (Sheet& sheet : sheets) {
    const std::string folder = folder_of(sheet);
    sheet.table.notes.emplace_back(
        "the folders cover the same period, so each signal is named after its folder too.");
    for (Column& column : sheet.table.columns) {
      const std::string name = column.name();
      if (name.empty() || folder.empty() || names_id(name)) continue;
      if (is_listed(options.ignore, name)) continue;
      rename(sheet, column, fmt::format("{}\\{}", folder, name));
    }
  }
}

void name_as_wanted(Sheet& sheet, const std::set<std::string>& wanted, const ReadOptions& options) {
  const Column* lone = lone_column(sheet, options);
  const std::string folder = folder_of(sheet);
  const std::vector<std::string> files = possible_names(sheet);
  for (Column& column : sheet.table.columns) {
    std::vector<std::string> names{column.name()};
    for (const std::string& file : files) names.push_back(file + "\\" + column.name());
    names.push_back(folder + "\\" + column.name());
    for (size_t i = 0; &column == lone && i < files.size(); ++i) {
      names.push_back(folder + "\\" + lone_name(files[i], column));
      names.push_back(lone_name(files[i], column));
    }
    const auto found =
        std::ranges::find_if(names, [&](auto& name) { return wanted.contains(name); });
    if (found != names.begin() && found != names.end()) rename(sheet, column, *found);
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
