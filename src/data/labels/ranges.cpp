#include "data/labels/ranges.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/text.h"
#include "data/refuse.h"
#include "data/table/batch.h"
#include "data/table/cell.h"
#include "data/table/layout.h"
#include "data/time/time_parser.h"
#include "data/time/time_text.h"
#include "data/time/time_zone.h"
#include "formats/document.h"

namespace mscred {
namespace {

/// "Start", "start_time" and "Start (UTC)" all match the word start.
std::optional<size_t> column_named(const Record& record, std::string_view words) {
  for (size_t column = 0; column < record.fields.size(); ++column) {
    std::string name = lower_case(record.fields[column]);
    for (const std::string_view part : {"timestamp", "time", "date", "row", "utc"}) {
      replace_all(name, part, "");
    }
    std::erase_if(name, [](char letter) { return letter < 'a' || letter > 'z'; });
    if (!name.empty() && is_one_of(name, words)) return column;
  }
  return std::nullopt;
}

bool adopt_header(const Record& record, RangeTable& table) {
  const auto start = column_named(record, "|start|started|begin|from|first|");
  const auto end = column_named(record, "|end|ended|stop|to|until|last|");
  if (!start || !end) return false;
  table.names = record.fields;
  table.start_column = *start;
  table.end_column = *end;
  return true;
}

// A damaged first range must be refused, not skipped as a title.
bool is_title(const Record& record) {
  const auto begins_like_time = [](std::string_view text) {
    return !text.empty() && (is_digit(text[0]) || could_be_time(text));
  };
  return !begins_like_time(record.field(0)) && !begins_like_time(record.field(1));
}

RangeTable split_at(char delimiter, const Document& file) {
  RangeTable table{.file = file.name, .delimiter = delimiter};
  RecordReader reader(file, delimiter);
  for (Record record; reader.next(record);) {
    const bool at_top = table.names.empty() && table.records.empty();
    if (at_top && !record.open_quote && (adopt_header(record, table) || is_title(record))) continue;
    if (!is_comment(record.field(0)) && record.fields != table.names)
      table.records.push_back(record);
  }
  return table;
}

auto likeness_to_ranges(const RangeTable& table) {
  const auto whole = std::ranges::count_if(table.records, [&](const Record& record) {
    return could_be_time(record.field(table.start_column)) &&
           could_be_time(record.field(table.end_column));
  });
  return std::pair(!table.names.empty(), whole);
}

/// The ranges are in the columns that a header names like start and end, or else in the first two.
RangeTable split_ranges(const Document& file) {
  // Where no delimiter does better, the messages are those of a comma.
  RangeTable table = split_at(',', file);
  for (const char delimiter : {';', '\t', '|'}) {
    RangeTable other = split_at(delimiter, file);
    const auto likeness = likeness_to_ranges(other);
    // A comma also splits decimal commas, so it loses a tie.
    if (likeness != std::pair(false, std::ptrdiff_t{0}) && likeness >= likeness_to_ranges(table)) {
      table = std::move(other);
    }
  }
  if (table.names.empty() && table.records.empty())
    refuse("{} holds no ranges. Write one on each line, as start,end.", file.name);
  for (const Record& record : table.records) {
    if (record.open_quote) refuse("{}, line {}: a quote is never closed.", file.name, record.line);
    const bool has_start = !record.field(table.start_column).empty();
    if (has_start && !record.field(table.end_column).empty()) continue;
    refuse("{}, line {}: the range has no {}. Write each as start,end; both are included.",
           file.name, record.line, has_start ? "end" : "start");
  }
  return table;
}

/// Finds rows by time. Row numbers are taken as plain numbers.
class RowFinder {
 public:
  explicit RowFinder(const Series& series) : ticks_(series.times.ticks) {
    for (size_t row = ticks_.size(); row < series.rows(); ++row) {
      ticks_.push_back(static_cast<std::int64_t>(row) * kTicksPerUnit);
    }
  }

  bool covers(std::int64_t tick) const { return overlaps(tick, tick); }
  bool overlaps(std::int64_t start, std::int64_t end) const {
    return start <= ticks_.back() && end >= ticks_.front();
  }
  /// The times must overlap the series. If they fall between two rows, the later one covers them.
  RowRange find(std::int64_t start, std::int64_t end) const {
    const auto first = std::ranges::lower_bound(ticks_, start) - ticks_.begin();
    const auto after = std::ranges::upper_bound(ticks_, end) - ticks_.begin();
    return {static_cast<size_t>(first), static_cast<size_t>(std::max(first, after - 1))};
  }

 private:
  std::vector<std::int64_t> ticks_;
};

/// Each range's start, and then its end, as they are written.
struct TimeCells {
  std::string file;
  std::vector<std::string> texts;
  std::vector<size_t> lines;
};

TimeCells bounds_of(const RangeTable& ranges) {
  TimeCells cells{.file = ranges.file};
  for (const Record& record : ranges.records) {
    for (const size_t column : {ranges.start_column, ranges.end_column}) {
      cells.texts.emplace_back(record.field(column));
      cells.lines.push_back(record.line);
    }
  }
  return cells;
}

/// Empty unless all cells are numbers.
std::vector<double> numbers_of(const TimeCells& cells, char delimiter) {
  Batch table{.file = cells.file, .delimiter = delimiter};
  Column& column = table.columns.emplace_back("start or end", cells.texts.size());
  for (size_t i = 0; i < cells.texts.size(); ++i) column.add(cells.texts[i], cells.lines[i]);
  if (column.cells(CellKind::number).count < cells.texts.size()) return {};
  return take_values(table, column);
}

std::int64_t end_of_day(std::int64_t midnight) {
  return midnight + kTicksPerDay - 1;
}

/// A few scattered ranges have no steady step to tell day from month, but the data's period can.
/// Returns the format of the dates, or nothing if their order is not in doubt.
std::string settle_date_order(const TimeCells& cells, bool whole_days, const RowFinder& finder,
                              std::vector<std::string>& notes) {
  struct Candidate {
    std::string format;
    std::vector<std::int64_t> ticks;
    size_t overlapping = 0;  ///< ranges
    size_t covered = 0;      ///< starts and ends

    auto fit() const { return std::pair(overlapping, covered); }
  };
  std::vector<Candidate> candidates;
  for (const DateOrder order : kDateOrders) {
    Candidate candidate{.format = date_format(cells.texts[0], order)};
    std::vector<std::int64_t>& ticks = candidate.ticks;
    for (const std::string& text : cells.texts) {
      if (const auto instant = parse_time(text, order)) ticks.push_back(instant->ticks);
    }
    if (ticks.size() < cells.texts.size()) continue;
    if (std::ranges::find(candidates, ticks, &Candidate::ticks) != candidates.end()) continue;
    for (size_t i = 0; i < ticks.size(); i += 2) {
      if (ticks[i] <= ticks[i + 1] &&
          finder.overlaps(ticks[i], whole_days ? end_of_day(ticks[i + 1]) : ticks[i + 1])) {
        ++candidate.overlapping;
      }
    }
    candidate.covered = static_cast<size_t>(std::ranges::count_if(ticks, [&](std::int64_t tick) {
      return finder.overlaps(tick, whole_days ? end_of_day(tick) : tick);
    }));
    candidates.push_back(std::move(candidate));
  }
  if (candidates.size() < 2) return "";
  std::ranges::sort(candidates, std::greater(), &Candidate::fit);
  if (candidates[0].fit() == candidates[1].fit() &&
      2 * candidates[1].overlapping == cells.texts.size()) {
    refuse(
        "{}: dates such as {} may be '{}' or '{}', and the ranges lie in the data either way. "
        "Write "
        "them as 2021-01-31.",
        cells.file, quote(cells.texts[0]), candidates[0].format, candidates[1].format);
  }
  add_note(notes, "{}: read dates such as {} as '{}', which fits the data best.", cells.file,
           quote(cells.texts[0]), candidates[0].format);
  return candidates[0].format;
}

void check_readable(const TimeCells& cells, const std::string& format) {
  for (size_t i = 0; i < cells.texts.size(); ++i) {
    const std::string& text = cells.texts[i];
    if (could_be_time(text) || (!format.empty() && parse_time(text, format))) continue;
    refuse("{}, line {}: {} is not a time or a row number. Write each range as start,end.",
           cells.file, cells.lines[i], quote(text));
  }
}

Timeline parse_bounds(const RangeTable& table, Series& series, const RowFinder& finder,
                      const ReadOptions& options) {
  std::string format = options.time_format;
  const TimeCells cells = bounds_of(table);
  check_readable(cells, format);
  const bool whole_days = std::ranges::all_of(cells.texts, is_date_alone);
  if (format.empty() || !parse_time(cells.texts[0], format)) {
    format = settle_date_order(cells, whole_days, finder, series.notes);
  }
  const std::vector<double> numbers = numbers_of(cells, table.delimiter);
  // Only under such a name are numbers read as a spreadsheet's days.
  const char* const column = !numbers.empty() && has_dates(series.times.kind) ? "date" : "";
  TimeParser parser({cells.file, column, format, !numbers.empty(), cells.texts.size()});
  for (size_t i = 0; i < cells.texts.size(); ++i) parser.add(cells.texts[i], cells.lines[i]);
  // The reader's notes are about its guesses, which the series' own times check here.
  std::vector<std::string> guesses;
  Timeline bounds = parser.finish(numbers, guesses);

  const TimeKind kind = series.times.kind;
  for (size_t i = 1; whole_days && i < bounds.ticks.size(); i += 2) {
    bounds.ticks[i] = end_of_day(bounds.ticks[i]);
  }
  if (bounds.kind == TimeKind::local && kind == TimeKind::utc && !options.zone().empty()) {
    const TimeZone zone(options.zone());
    for (std::int64_t& tick : bounds.ticks) tick = zone.to_utc(tick);
    bounds.kind = kind;
  }
  if (bounds.kind != (kind == TimeKind::row_number ? TimeKind::number : kind)) {
    refuse("{} has {}, such as {}, but {} has {}. Write the ranges {}, such as {}{}.", table.file,
           describe(bounds.kind), quote(cells.texts[0]), series.source, describe(kind),
           kind == TimeKind::row_number ? "as row numbers" : "in the same way",
           series.times.format(0),
           has_dates(kind) && has_dates(bounds.kind) ? ", or add `timezone`" : "");
  }
  for (size_t i = 0; kind == TimeKind::row_number && i < cells.texts.size(); ++i) {
    if (!numbers.empty() && bounds.ticks[i] % kTicksPerUnit == 0) continue;
    refuse("{}, line {}: {} is not a row number, and {} has no time column.", table.file,
           cells.lines[i], quote(cells.texts[i]), series.source);
  }
  return bounds;
}

}  // namespace

Ranges read_ranges(const Document& file, Series& series, const ReadOptions& options,
                   Overlap needed) {
  Ranges ranges{.table = split_ranges(file)};
  RangeTable& table = ranges.table;
  if (table.records.empty()) return ranges;
  const RowFinder finder(series);
  const Timeline bounds = parse_bounds(table, series, finder, options);

  Tally cut;
  Tally outside;
  const std::vector<Record> records = std::exchange(table.records, {});
  for (size_t i = 0; i < records.size(); ++i) {
    const Record& record = records[i];
    const std::int64_t start = bounds.ticks[2 * i];
    const std::int64_t end = bounds.ticks[2 * i + 1];
    if (end < start) {
      refuse("{}, line {}: the range from {} to {} ends before it starts.", table.file, record.line,
             quote(record.field(table.start_column)), quote(record.field(table.end_column)));
    }
    if (!finder.overlaps(start, end)) {
      outside.add("", record.line);
      continue;
    }
    if (!finder.covers(start) || !finder.covers(end)) cut.add("", record.line);
    ranges.rows.push_back(finder.find(start, end));
    table.records.push_back(record);
  }
  const std::string period =
      fmt::format("{}, which runs from {} to {}", series.source, series.times.format(0),
                  series.times.format(series.rows() - 1));
  if (ranges.rows.empty() && needed == Overlap::some) {
    refuse("{}: every range is outside {}.", table.file, period);
  }
  if (outside.count > 0) {
    add_note(series.notes, "{}: skipped {} outside {}; the first is on line {}.", table.file,
             counted(outside.count, "range"), period, outside.line);
  }
  if (cut.count > 0) {
    add_note(series.notes, "{}: cut {} to fit the data, the first on line {}.", table.file,
             counted(cut.count, "range"), cut.line);
  }
  return ranges;
}

void exclude_ranges(const Document& file, Series& series, const ReadOptions& options) {
  series.states.resize(series.rows(), RowState::running);
  for (const auto [first, last] : read_ranges(file, series, options, Overlap::none).rows) {
    std::ranges::fill(std::span(series.states).subspan(first, last - first + 1),
                      RowState::excluded);
  }
}

std::vector<std::uint8_t> mark_rows(std::span<const RowRange> ranges, size_t rows) {
  std::vector<std::uint8_t> marks(rows);
  for (const auto [first, last] : ranges) {
    std::ranges::fill(std::span(marks).subspan(first, last - first + 1), 1);
  }
  return marks;
}

}  // namespace mscred
