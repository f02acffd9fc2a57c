#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/readings.h"
#include "data/table/batch.h"
#include "data/time/time_zone.h"

namespace mscred {

/// The times of some of a file's rows.
struct Track {
  std::vector<std::int64_t> ticks;
  std::vector<std::size_t> lines;    ///< in the file's order
  std::vector<std::uint32_t> order;  ///< the row of each tick; empty if that is the file's order
};

/// A file with a column for each signal. In long layout, each column has a track of its own;
/// otherwise all share one. The table's own times and lines have moved there.
struct Sheet {
  std::filesystem::path path;
  Batch table;
  std::vector<Track> tracks;
  std::size_t rows = 0;
  std::string long_form;  ///< which columns named the series and held the values; else empty
  std::vector<std::string> long_columns;  ///< the same, as --long would say it
  std::vector<std::string> unused;        ///< the other columns of a long file
  std::vector<std::string> quality_columns;
  std::map<std::string, std::int64_t> good_codes;  ///< as in `Alignment`
  bool was_in_order = true;

  bool is_long() const { return !long_form.empty(); }
  TimeKind kind() const { return table.times.kind; }
  std::size_t track_of(const Column& column) const {
    return is_long() ? static_cast<std::size_t>(&column - table.columns.data()) : 0;
  }
};

// The steps from tables to readings, in their order. The files of this folder define them.

/// Finds out whether the table has a row for each series and time, and if so gives each series a
/// column. Throws where several columns could hold the values, and --long does not say. `expected`
/// stands in for --long in a file that has those columns.
Sheet make_sheet(Batch table, const std::vector<std::string>& expected, const ReadOptions& options);

/// Puts each track's times oldest first, and into UTC if they have no zone and `zone` is given.
/// Notes times that repeat or are out of order, and throws if the time starts again.
/// `due` is as for `TimeZone::convert`.
void order_rows(Sheet& sheet, const std::optional<TimeZone>& zone,
                std::optional<std::int64_t> due = {});

/// Files that cover the same period are parts of one machine, so their names must tell their
/// columns apart. A lone "value" takes its file's name, and a column in one of several folders
/// becomes "folder\column". For a model, a column gets whichever such name the model has.
void name_by_file(std::span<Sheet> sheets, const ReadOptions& options);

/// The names of the columns to train on: those that hold numbers in any of the sheets.
std::vector<std::string> choose_signals(std::span<const Sheet> sheets, const ReadOptions& options);

/// For a feed that keeps all columns: those beside the wanted ones that hold numbers, or did
/// before.
std::vector<std::string> other_signals(const Sheet& sheet, const ReadOptions& options);

/// Notes the missing values of `signals`, and records why each column not in `used` is left out.
void account_for_columns(Sheet& sheet, std::span<const Column* const> signals,
                         std::span<const Column* const> used, const ReadOptions& options,
                         std::vector<SkippedColumn>& skipped);

/// Moves the named signals out of the sheets, with their times, and the columns that --off-when and
/// --labels name. Throws for a column that is absent or holds more than numbers.
Readings take_channels(std::span<Sheet> sheets, std::span<const std::string> signals,
                       const ReadOptions& options);

/// Takes record counters and ids out of the signals, unless nothing else would be left.
void drop_counters(Readings& readings);

/// Whether a signal only ever rises, but for rare slips and resets, as a meter's reading does.
bool is_running_total(const Readings& readings, const Channel& signal);

}  // namespace mscred
