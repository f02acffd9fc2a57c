#include "data/table/batch.h"

#include <algorithm>
#include <exception>

#include "core/large_buffer.h"
#include "core/text.h"
#include "core/threads.h"
#include "core/view.h"
#include "data/feed/feed_numbers.h"
#include "data/refuse.h"
#include "data/table/data_rows.h"
#include "data/table/layout.h"
#include "data/table/quantity.h"
#include "data/table/units.h"
#include "data/time/time_column.h"
#include "data/time/time_parser.h"

namespace mscred {
namespace {

// For less, starting the threads takes longer than they save.
constexpr size_t kThreadedBytes = size_t{1} << 20U;
constexpr size_t kColumnsPerTask = 4;

// Reserving this many rows spares the columns from doubling their memory as they grow.
size_t estimate_rows(std::string_view text, size_t columns) {
  // A byte for the count lets a vector take many at once.
  constexpr size_t kStride = 240;
  size_t feeds = 0;
  size_t returns = 0;
  for (size_t at = 0; at < text.size(); at += kStride) {
    std::uint8_t feeds_here = 0;
    std::uint8_t returns_here = 0;
    for (const char byte : text.substr(at, kStride)) {
      if (byte == '\n') ++feeds_here;
      if (byte == '\r') ++returns_here;
    }
    feeds += feeds_here;
    returns += returns_here;
  }
  const size_t lines = std::max(feeds, returns);
  return std::min({lines + 1, text.size() / columns, kMaxCells / columns, kMaxRows});
}

size_t cell_bytes(const Cells& cells) {
  return cells.rows().size() * cells.width() * sizeof(Field);
}

// The place in a row of each of the table's columns. A time that may be a number is one of them.
std::vector<size_t> value_columns(const Layout& layout, const TimeColumns& time, bool numeric) {
  std::vector<size_t> places;
  for (size_t place = 0; place < layout.names.size(); ++place) {
    if (place != time.main && !is_listed(time.clock, place)) places.push_back(place);
  }
  if (numeric && time.main) places.push_back(*time.main);
  return places;
}

/// Gives each batch of rows to `tasks` calls of take(task, batch), while the next one is split.
template <class Take>
void read_batches(DataRows& source, const Threads& threads, size_t tasks, const Take& take) {
  RowBatch now;
  RowBatch next;
  for (source.fill(now); !now.lines.empty(); std::swap(now, next)) {
    // It comes later in the file than any fault that the other tasks may find.
    std::exception_ptr later_fault;
    threads.for_each(1 + tasks, [&](size_t task, size_t /*worker*/) {
      if (task > 0) return take(task - 1, now);
      try {
        source.fill(next);
      } catch (const InputError&) {
        later_fault = std::current_exception();
      }
    });
    if (later_fault) std::rethrow_exception(later_fault);
  }
}

void read_rows(const Document& file, const Layout& layout, std::span<const size_t> places,
               const std::function<void(const RowBatch&)>& take_times, const ReadOptions& options,
               Batch& table) {
  DataRows source(file, layout);
  const Threads threads((file.cells ? cell_bytes(*file.cells) : file.text.size()) < kThreadedBytes
                            ? 1
                            : options.threads);
  const size_t column_tasks = ceil_div(places.size(), kColumnsPerTask);
  read_batches(source, threads, column_tasks + 1, [&](size_t task, const RowBatch& batch) {
    if (task == column_tasks) {
      table.lines.insert(table.lines.end(), batch.lines.begin(), batch.lines.end());
      take_times(batch);
      return;
    }
    const size_t end = std::min(places.size(), (task + 1) * kColumnsPerTask);
    for (size_t i = task * kColumnsPerTask; i < end; ++i) {
      for (size_t row = 0; row < batch.lines.size(); ++row) {
        table.columns[i].add(batch.row(row)[places[i]], batch.lines[row]);
      }
    }
  });
  if (table.lines.empty()) throw NoRows(file.name);
  if (const Tally& remarks = source.remarks(); remarks.count > 0) {
    const bool harmless = is_comment(remarks.text) || is_listed(layout.header.fields, remarks.text);
    if (options.feed && options.feed->strict && !harmless) {
      refuse("{}, line {}: {} starts no row of data.", file.name, remarks.line,
             quote(remarks.text));
    }
    add_note(table.notes, "skipped {} with no data, such as {}.", counted(remarks.count, "line"),
             remarks.first());
  }
}

/// A first row with a bad time looks like a line of labels, such as "Minimum".
void refuse_lost_rows(const Layout& layout, const std::string& file) {
  for (const Record& label : layout.labels) {
    if (2 * std::ranges::count_if(label.fields, is_number) < std::ssize(label.fields) - 1) continue;
    refuse("{}, line {}: {} starts no row of data like those below it.", file, label.line,
           quote(label.field(0)));
  }
}

Mark decimal_mark(Batch& table, const Column& column) {
  const auto has = [&](Mark mark) { return column.cells(mark).count > 0; };
  if (has(Mark::point) && has(Mark::comma)) {
    refuse("{}: column {} mixes decimal points and commas: {} and {}. Write all in one way.",
           table.file, quote(column.name()), column.cells(Mark::point).first(),
           column.cells(Mark::comma).first());
  }
  if (!has(Mark::unclear_point) && !has(Mark::unclear_comma)) return Mark::point;
  std::optional<Mark> mark = shown_mark({&column, 1});
  if (!mark) mark = shown_mark(table.columns);
  if (mark) return *mark;
  if (!has(Mark::unclear_comma) && table.delimiter == ',') return Mark::point;
  if (table.decimal) return *table.decimal;
  // Three decimals throughout are common. Next to whole numbers, as in 987 and 1.023, they are not.
  if (!has(Mark::unclear_comma) && !has(Mark::none)) return Mark::point;
  refuse_unclear_number(table, column);
}

void convert_units(Batch& table, Column& column, std::string_view unit) {
  for (size_t i = 0; i < column.units().size(); ++i) {
    const UnitTally& own = column.units()[i];
    if (unit.empty()) {
      refuse("{}, line {}: {} in column {} is not a number. Remove its unit.", table.file,
             own.cells.line, quote(own.cells.text), quote(column.name()));
    }
    const std::optional<double> factor = unit_factor(own.unit, unit);
    if (!factor) {
      refuse(
          "{}, line {}: {} in column {} cannot be converted to {}. Write the column in that unit.",
          table.file, own.cells.line, quote(own.cells.text), quote(column.name()), quote(unit));
    }
    column.set_factor(i, *factor);
    if (*factor == 1) continue;
    add_note(table.notes, "converted {} in column {} to {}, such as {}.",
             counted(own.cells.count, "value"), quote(column.name()), quote(unit),
             own.cells.first());
  }
}

std::vector<double> take_numeric_times(Batch& table, Column& column, const ReadOptions& options) {
  if (!options.feed) return take_values(table, column, "s");
  // A wrong guess makes the row late, which is reported.
  const Mark guess = column.cells(Mark::unclear_comma).count > 0 ? Mark::comma : Mark::point;
  const FeedNumbers* const past = options.feed->numbers;
  table.decimal = past == nullptr ? guess : past->decimal(table.delimiter).value_or(guess);
  std::vector<double> times = take_values(table, column, "s");
  table.decimal.reset();
  return times;
}

}  // namespace

std::optional<Mark> shown_mark(std::span<const Column> columns) {
  const auto shows = [&](Mark mark) {
    return std::ranges::any_of(columns, [mark](const Column& column) {
      return column.holds_numbers() && column.cells(mark).count > 0;
    });
  };
  if (shows(Mark::point) == shows(Mark::comma)) return std::nullopt;
  return shows(Mark::point) ? Mark::point : Mark::comma;
}

void refuse_unclear_number(const Batch& table, const Column& column) {
  const bool has_comma = column.cells(Mark::unclear_comma).count > 0;
  const Tally& unclear = column.cells(has_comma ? Mark::unclear_comma : Mark::unclear_point);
  refuse(
      "{}, line {}: {} in column {} may have a decimal mark or a thousands mark, and no other "
      "number settles it. {} without thousands marks and with more decimals.",
      table.file, unclear.line, quote(unclear.text), quote(column.name()),
      table.from_feed ? "Send numbers" : "Export the file");
}

std::string choose_unit(const Batch& table, const Column& column) {
  const UnitTally& usual = *std::ranges::max_element(
      column.units(), {}, [](const UnitTally& unit) { return unit.cells.count; });
  const auto stated = table.units.find(column.name());
  if (stated != table.units.end() && unit_factor(usual.unit, stated->second)) return stated->second;
  if (!column.has_bare_numbers()) return usual.unit;
  refuse(
      "{}, line {}: {} in column {} has a unit, but other numbers there have none. Write all in "
      "one way, or leave the column out with `ignore`.",
      table.file, usual.cells.line, quote(usual.cells.text), quote(column.name()));
}

std::vector<double> take_values(Batch& table, Column& column, std::string_view unit) {
  convert_units(table, column, unit);
  const Mark mark = decimal_mark(table, column);
  const Tally& thousands =
      column.cells(mark == Mark::point ? Mark::unclear_comma : Mark::unclear_point);
  if (thousands.count > 0 && column.cells(mark).count == 0 && !table.decimal) {
    add_note(table.notes,
             "read {} in column {} as thousands, since other columns have a decimal {}.",
             thousands.first(), quote(column.name()), mark == Mark::point ? "point" : "comma");
  }
  return column.take_values(mark);
}

void for_each_row(const Batch& table, std::span<const std::string> columns,
                  const std::function<void(size_t, std::span<const Field>)>& visit) {
  const auto places =
      mapped(columns, [&](const auto& name) { return place_in(table.header, name); });
  std::vector<Field> fields(places.size());
  RecordReader reader(*table.source, table.delimiter, Spelling::spared);
  size_t row = 0;
  for (RecordView record; row < table.lines.size() && reader.next(record);) {
    if (record.line != table.lines[row]) continue;
    std::ranges::transform(places, fields.begin(),
                           [&](size_t at) { return reader.field(record, at); });
    visit(row++, fields);
  }
}

Batch read_batch(const Document& file, const ReadOptions& options, bool times_only) {
  const Layout layout = find_layout(file, options.wanted);
  if (options.feed && options.feed->strict) refuse_lost_rows(layout, file.name);
  const TimeColumns time = find_time_columns(layout, options, file.name);
  Batch table{.file = file.name,
              .format = file.format,
              .delimiter = layout.delimiter,
              .from_feed = options.feed.has_value(),
              .header = layout.names,
              .notes = layout.notes,
              .source = &file};
  const size_t rows = file.cells ? file.cells->rows().size() + file.later_rows
                                 : estimate_rows(file.text, layout.names.size());
  const bool numeric = time.main && time.clock.empty() && options.time_format.empty() &&
                       layout.contents[*time.main] != Content::dates;
  // The other columns may settle what "1,234" means in the time's.
  const auto places =
      times_only && !numeric ? std::vector<size_t>() : value_columns(layout, time, numeric);
  table.columns.reserve(places.size());
  for (const size_t place : places) table.columns.emplace_back(layout.names[place], rows);
  reserve_large(table.lines, rows);
  table.units = find_units(layout, value_columns(layout, time, false));
  if (time.main) table.time_name = layout.names[*time.main];

  TimeParser times({file.name, table.time_name, options.time_format, numeric, rows, options.feed,
                    options.learnt ? &*options.learnt : nullptr, time.title_dates});
  std::string joined;
  const auto take_times = [&](const RowBatch& batch) {
    for (size_t row = 0; time.main && row < batch.lines.size(); ++row) {
      times.add(time_field(batch.row(row), time, joined), batch.lines[row]);
    }
  };
  read_rows(file, layout, places, take_times, options, table);
  if (!time.main) return table;

  std::vector<double> numbers;
  if (numeric) {
    if (table.columns.back().holds_numbers())
      numbers = take_numeric_times(table, table.columns.back(), options);
    table.columns.pop_back();
  }
  table.times = times.finish(numbers, table.notes);
  if (!numbers.empty() && options.time_column.empty() && !is_time_name(table.time_name))
    add_note(table.notes, "took column {} as the time.", quote(table.time_name));
  return table;
}

}  // namespace mscred
