#include "data/reader.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/text.h"
#include "data/align/align.h"
#include "data/align/condition.h"
#include "data/period.h"
#include "data/refuse.h"
#include "data/sheets/series_keys.h"
#include "data/sheets/sheet.h"
#include "data/table/column_roles.h"
#include "data/time/time_flags.h"
#include "formats/input_files.h"

namespace mscred {
namespace {

constexpr size_t kMostFileNotes = 40;

void number_rows_from(std::int64_t first, Sheet& sheet) {
  if (sheet.kind() != TimeKind::row_number) return;
  for (size_t row = 0; row < sheet.rows; ++row)
    sheet.tracks[0].ticks.push_back(first++ * kTicksPerUnit);
}

std::optional<TimeZone> zone_of(const ReadOptions& options) {
  return options.zone().empty() ? std::nullopt : std::optional(TimeZone(options.zone()));
}

/// What is learnt of the files beside their tables.
struct FileFacts {
  std::vector<std::string> notes;
  std::vector<std::string> counting_rows;  ///< the names of those that have no lines
};

void require_same_times(const Sheet& first, const Sheet& sheet) {
  if (sheet.kind() == first.kind()) return;
  refuse("{} has {}, but {} has {}, so they cannot be joined. {}.", first.table.file,
         describe(first.kind()), sheet.table.file, describe(sheet.kind()),
         has_dates(sheet.kind()) && has_dates(first.kind()) ? "Name the zone with `timezone`"
                                                            : "Write their times in one way");
}

std::vector<Sheet> read_sheets(std::span<const std::filesystem::path> files,
                               const std::vector<std::string>& long_columns,
                               const ReadOptions& options, FileFacts& facts) {
  const std::optional<TimeZone> zone = zone_of(options);
  std::vector<Sheet> sheets;
  std::vector<std::string> empty_files;
  std::int64_t rows = 0;
  const auto add = [&](const Document& file) {
    if (file.counts_rows) facts.counting_rows.push_back(file.name);
    try {
      sheets.push_back(make_sheet(read_batch(file, options), long_columns, options));
    } catch (const NoRows&) {
      empty_files.push_back(file.name);
      return;
    }
    Sheet& sheet = sheets.back();
    sheet.path = file.path;
    number_rows_from(rows, sheet);
    rows += static_cast<std::int64_t>(sheet.rows);
    order_rows(sheet, zone);
    require_same_times(sheets[0], sheet);
  };
  facts = {};
  for (const std::filesystem::path& path : files)
    std::ranges::move(for_each_document(path, options.format(), add),
                      std::back_inserter(facts.notes));
  if (sheets.empty()) throw NoRows(empty_files.back());
  if (!empty_files.empty()) {
    add_note(sheets[0].table.notes, "beside it, skipped {} with no rows: {}.",
             counted(empty_files.size(), "file"), name_list(empty_files));
  }
  return sheets;
}

/// Those of the file whose series take the most columns to name.
std::vector<std::string> fullest_long_columns(std::span<const Sheet> sheets) {
  return std::ranges::max_element(sheets, {},
                                  [](const Sheet& sheet) { return sheet.long_columns.size(); })
      ->long_columns;
}

/// A file with one host does not show that hosts name its series, but the others do.
std::vector<Sheet> read_sheets_alike(std::span<const std::filesystem::path> files,
                                     const ReadOptions& options, FileFacts& facts) {
  if (options.learnt) return read_sheets(files, options.learnt->long_columns, options, facts);
  std::vector<Sheet> sheets = read_sheets(files, {}, options, facts);
  const std::vector<std::string> fullest = fullest_long_columns(sheets);
  const auto differs = [&](const Sheet& sheet) {
    return sheet.is_long() && sheet.long_columns != fullest;
  };
  const auto can_read_again = [](const std::filesystem::path& path) {
    std::error_code unknown;
    return is_regular_file(path, unknown);
  };
  if (std::ranges::none_of(sheets, differs) || !std::ranges::all_of(files, can_read_again))
    return sheets;
  sheets.clear();
  return read_sheets(files, fullest, options, facts);
}

std::string file_list(const std::string& first, size_t count) {
  return count == 1 ? first : fmt::format("{} and {}", first, counted(count - 1, "more file"));
}

/// What holds for several files is said once.
template <class RemarksOf>
std::vector<std::string> merged_remarks(std::span<const Sheet> sheets,
                                        const RemarksOf& remarks_of) {
  std::map<std::string, size_t> files;
  for (const Sheet& sheet : sheets) {
    for (const std::string& remark : remarks_of(sheet)) ++files[remark];
  }
  std::vector<std::string> merged;
  for (const Sheet& sheet : sheets) {
    for (const std::string& remark : remarks_of(sheet)) {
      const size_t count = std::exchange(files[remark], 0);
      if (count > 0) merged.push_back(file_list(sheet.table.file, count) + ": " + remark);
    }
  }
  if (merged.size() > kMostFileNotes) {
    merged.resize(kMostFileNotes);
    merged.push_back(fmt::format("{} more on other files. `mscred inspect FILE` shows each file's.",
                                 files.size() - kMostFileNotes));
  }
  return merged;
}

std::vector<std::string> form_of(const Sheet& sheet) {
  const Batch& table = sheet.table;
  const std::map<char, std::string> names{
      {',', "commas"}, {';', "semicolons"}, {'\t', "tabs"}, {' ', "spaces"}};
  const auto name = names.find(table.delimiter);
  const std::string delimiter = name == names.end() ? quote({&table.delimiter, 1}) : name->second;
  return {fmt::format("{}, {}, {}{}", table.format.empty() ? delimiter : table.format,
                      sheet.is_long() ? sheet.long_form : "a column for each signal",
                      describe(sheet.kind()),
                      table.time_name.empty() ? "" : " in " + quote(table.time_name))};
}

/// A list of names is split at its commas, but a name may hold some.
void rejoin_names(std::vector<std::string>& parts, std::span<const Sheet> sheets) {
  const auto is_column = [&](const std::string& name) {
    return std::ranges::any_of(sheets,
                               [&](const Sheet& one) { return is_listed(one.table.header, name); });
  };
  for (auto first = parts.begin(); first != parts.end(); ++first) {
    std::string name = *first;
    for (auto last = first + 1; last != parts.end() && !is_column(*first); ++last) {
      name += "," + *last;
      if (!is_column(name)) continue;
      *first = name;
      parts.erase(first + 1, last + 1);
      break;
    }
  }
}

void note_labels(Readings& readings) {
  for (const Channel& signal : readings.signals) {
    if (!names_label(signal.name)) continue;
    add_note(readings.notes,
             "{0}: column {1} looks like a label, but is taken as a signal. To leave it "
             "out, add `ignore` {1}.",
             readings.source, quote(signal.name));
  }
}

/// A column that is empty in one file may be a signal in another.
void list_skipped_once(Readings& readings) {
  std::set<std::string> listed;
  for (const Channel& signal : readings.signals) listed.insert(signal.name);
  std::vector<SkippedColumn> once;
  for (SkippedColumn& column : readings.skipped) {
    if (listed.insert(column.name).second) once.push_back(std::move(column));
  }
  readings.skipped = std::move(once);
}

Readings join_sheets(std::span<Sheet> sheets, const ReadOptions& options) {
  const std::string source = file_list(sheets[0].table.file, sheets.size());
  const auto signals = options.wanted.empty() ? choose_signals(sheets, options) : options.wanted;
  if (signals.size() > kMaxSignals) {
    refuse("{} has {}; the limit is {}. Choose some with `only`.", source,
           counted(signals.size(), "signal"), fmt::group_digits(kMaxSignals));
  }
  Readings readings = take_channels(sheets, signals, options);
  readings.source = source;
  readings.long_columns = fullest_long_columns(sheets);
  for (const Sheet& sheet : sheets) {
    readings.lines += sheet.rows;
    readings.good_codes.insert(sheet.good_codes.begin(), sheet.good_codes.end());
  }
  readings.forms = merged_remarks(sheets, form_of);
  readings.notes = merged_remarks(sheets, [](const Sheet& sheet) { return sheet.table.notes; });
  if (options.wanted.empty() && options.only.empty()) {
    drop_counters(readings);
    note_labels(readings);
  }
  list_skipped_once(readings);
  keep_period(readings, options);
  return readings;
}

Readings join_files(std::span<Sheet> sheets, ReadOptions& options) {
  rejoin_names(options.ignore, sheets);
  rejoin_names(options.only, sheets);
  rejoin_names(options.levels, sheets);
  name_by_file(sheets, options);
  return join_sheets(sheets, options);
}

Sheet lone_sheet(const Document& file, const ReadOptions& options) {
  Sheet sheet = make_sheet(read_batch(file, options),
                           options.learnt.value_or(Alignment{}).long_columns, options);
  number_rows_from(0, sheet);
  order_rows(sheet, zone_of(options), options.feed.value_or(FeedContext{}).next_time);
  return sheet;
}

Series series_of(Readings readings, const ReadOptions& options) {
  const Alignment alignment = plan_alignment(readings, options);
  if (!options.learnt) drop_wild_readings(readings, alignment);
  const TimeKind kind = readings.kind;
  Series series = align(std::move(readings), alignment);
  set_earlier_rows_apart(series, kind, options);
  return series;
}

}  // namespace

Readings read_files(std::span<const std::filesystem::path> paths, ReadOptions options) {
  if (paths.empty()) refuse("No input file was given.");
  // Better to refuse these now than after a long read.
  for (const std::string& text : options.off_when) std::ignore = Condition(text);
  if (!options.step.empty()) parse_length("`step`", options.step, TimeKind::utc);

  const InputFiles input = list_files(paths);
  FileFacts facts;
  try {
    std::vector<Sheet> sheets = read_sheets_alike(input.files, options, facts);
    Readings readings = join_files(sheets, options);
    std::vector<std::string>& notes = readings.notes;
    for (std::string& note : notes) note = with_rows(note, facts.counting_rows);
    notes.insert(notes.begin(), facts.notes.begin(), facts.notes.end());
    notes.insert(notes.begin(), input.notes.begin(), input.notes.end());
    return readings;
  } catch (const InputError& error) {
    if (facts.counting_rows.empty()) throw;
    throw InputError(with_rows(error.what(), facts.counting_rows));
  }
}

Readings read_file(const Document& file, ReadOptions options) {
  Sheet sheet = lone_sheet(file, options);
  sheet.path = file.path;
  const bool was_in_order = sheet.was_in_order;
  Readings readings = join_files({&sheet, 1}, options);
  readings.was_in_order = was_in_order;
  return readings;
}

Readings read_text(const Document& file, const ReadOptions& options) {
  Sheet sheet = lone_sheet(file, options);
  std::vector<std::string> signals = options.wanted;
  std::ranges::move(other_signals(sheet, options), std::back_inserter(signals));
  Readings readings = take_channels({&sheet, 1}, signals, options);
  readings.good_codes = sheet.good_codes;
  readings.source = file.name;
  readings.long_columns = sheet.long_columns;
  readings.lines = sheet.rows;
  readings.notes = merged_remarks({&sheet, 1}, [](const Sheet& one) { return one.table.notes; });
  return readings;
}

Series read_series(std::span<const std::filesystem::path> paths, const ReadOptions& options) {
  return series_of(read_files(paths, options), options);
}

Series read_series(const Document& file, const ReadOptions& options) {
  Sheet sheet = lone_sheet(file, options);
  return series_of(join_sheets({&sheet, 1}, options), options);
}

std::vector<std::int64_t> read_row_times(const Document& file, const ReadOptions& options) {
  const Batch table = read_batch(file, options, /*times_only=*/true);
  std::vector<std::int64_t> times(table.lines.size());
  for (size_t row = 0; row < times.size(); ++row) times[row] = table.times.tick(row);
  const std::optional<TimeZone> zone = zone_of(options);
  if (!zone || table.times.kind != TimeKind::local) return times;
  const bool newest_first = times.front() > times.back();
  if (newest_first) std::ranges::reverse(times);
  zone->convert(times);
  if (newest_first) std::ranges::reverse(times);
  return times;
}

}  // namespace mscred
