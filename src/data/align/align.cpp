#include "data/align/align.h"

#include <algorithm>
#include <queue>
#include <utility>

#include "core/large_buffer.h"
#include "core/text.h"
#include "data/refuse.h"

namespace mscred {
namespace {

constexpr size_t kMaxGridRows = 50'000'000;
constexpr size_t kMaxGridCells = 500'000'000;
// A grid of more cells than these must owe a fair part of its rows to readings.
constexpr size_t kSmallGridCells = 10'000'000;
constexpr size_t kMostRowsPerTime = 1000;
constexpr size_t kRowsBetweenReports = 16'384;

/// Calls visit(clock, row) for all rows of all clocks, one step after another. `end_of` gives the
/// last time of the step that holds a time.
template <class EndOf, class Visit>
void merge_clocks(const Readings& readings, const EndOf& end_of, const Visit& visit) {
  using Next = std::pair<std::int64_t, size_t>;
  std::priority_queue<Next, std::vector<Next>, std::greater<>> queue;
  for (size_t clock = 0; clock < readings.clocks.size(); ++clock) {
    if (!readings.clocks[clock].empty()) queue.emplace(readings.clocks[clock][0], clock);
  }
  std::vector<size_t> rows(readings.clocks.size());
  while (!queue.empty()) {
    const size_t clock = queue.top().second;
    queue.pop();
    const std::vector<std::int64_t>& ticks = readings.clocks[clock];
    size_t& row = rows[clock];
    std::int64_t end = 0;
    do {
      end = end_of(ticks[row]);
      for (; row < ticks.size() && ticks[row] <= end; ++row) visit(clock, row);
    } while (row < ticks.size() && (queue.empty() || ticks[row] < queue.top().first));
    if (row < ticks.size()) queue.emplace(ticks[row], clock);
  }
}

/// `times` is how many the readings have.
void require_room(const Readings& readings, std::int64_t step, size_t rows, size_t times) {
  const size_t cells = rows * readings.signals.size();
  const bool sparse = cells > kSmallGridCells && rows > kMostRowsPerTime * times;
  if (rows <= kMaxGridRows && cells <= kMaxGridCells && !sparse) return;
  refuse(
      "{} runs from {} to {}, so a step of {} would make a grid of {} and {}, {}. Choose a longer "
      "`step`, or a part with `from` and `to`.",
      readings.source, time_text(readings.first(), readings.kind),
      time_text(readings.last(), readings.kind), length_text(step, readings.kind),
      counted(rows, "row"), counted(cells, "cell"),
      sparse ? "nearly all empty" : "over the limit of 50 million rows or 500 million cells");
}

/// Unusual values may be held for longer, and add to them. `aligner` has had no readings.
size_t count_grid_rows(const Readings& readings, const Grid& grid, const Aligner& aligner) {
  WideTicks end = grid.row_time(readings.first());
  size_t rows = 1;
  const auto advance = [&](std::int64_t time) {
    if (time <= end) return time;
    const WideTicks last = std::exchange(end, grid.time_after(end));
    ++rows;
    if (time <= end) return time;
    end = grid.row_time(time);
    const Silence silence = aligner.silence_of(grid.row_of(end) - grid.row_of(last) - 1);
    rows += silence.bridged_rows + silence.outage_rows;
    return time;
  };
  merge_clocks(readings, advance, [](size_t /*clock*/, size_t /*row*/) {});
  return rows;
}

size_t count_times(const Readings& readings) {
  size_t times = 0;
  for (const auto& clock : readings.clocks) times += clock.size();
  return times;
}

void reserve_rows(size_t rows, Series& series) {
  reserve_large(series.values, rows * series.signals());
  reserve_large(series.times.ticks, rows);
  reserve_large(series.states, rows);
}

void fill_rows(const Readings& readings, Series& series, const RowsTaken& taken) {
  const size_t times = count_times(readings);
  const Grid grid = choose_grid(readings, series.alignment.step);
  Aligner aligner(series.alignment, grid,
                  [&](std::int64_t time, std::span<const double> values, RowState state) {
                    require_room(readings, grid.step, series.states.size() + 1, times);
                    series.times.ticks.push_back(time);
                    series.values.insert(series.values.end(), values.begin(), values.end());
                    series.states.push_back(state);
                  });
  const size_t rows = count_grid_rows(readings, grid, aligner);
  require_room(readings, grid.step, rows, times);
  reserve_rows(rows, series);
  aligner.move_to(readings.first());
  size_t input = 0;
  for (const auto* channels : {&readings.signals, &readings.switches}) {
    for (const Channel& channel : *channels) {
      if (channel.earlier)
        aligner.add_earlier(input, channel.earlier->first, channel.earlier->second);
      ++input;
    }
  }
  feed_readings(readings, aligner, taken);
  aligner.finish();
}

/// One table with a row for every step, which the aligner would pass on as it is.
bool is_aligned(const Readings& readings, const Alignment& alignment) {
  const auto uneven = [&](std::int64_t time, std::int64_t next) {
    return WideTicks{next} - time != alignment.step;
  };
  const auto is_whole = [](const Channel& signal) { return signal.pieces.size() == 1; };
  const auto was_cut = [](const Channel& signal) { return signal.earlier.has_value(); };
  const bool holds = std::ranges::any_of(alignment.holds, [](size_t rows) { return rows > 0; });
  return readings.clocks.size() == 1 && alignment.totals.empty() && alignment.off_when.empty() &&
         alignment.on_change.empty() &&
         !(holds && std::ranges::any_of(readings.signals, was_cut)) &&
         std::ranges::all_of(readings.signals, is_whole) &&
         std::ranges::adjacent_find(readings.clocks[0], uneven) == readings.clocks[0].end();
}

void copy_rows(const Readings& readings, Series& series, const RowsTaken& taken) {
  const std::vector<std::int64_t>& ticks = readings.clocks[0];
  reserve_rows(ticks.size(), series);
  series.times.ticks.assign(ticks.begin(), ticks.end());
  series.states.assign(ticks.size(), RowState::running);
  const auto columns = mapped(readings.signals,
                              [](const Channel& signal) { return signal.pieces[0].values.data(); });
  for (size_t row = 0; row < ticks.size(); ++row) {
    for (const double* column : columns) series.values.push_back(column[row]);
    if (taken && row % kRowsBetweenReports == 0) taken(0, row);
  }
}

/// A row is faulty if any of its readings is. An empty one is, if the rows on both sides are.
std::vector<std::uint8_t> align_labels(const Readings& readings, const Series& series) {
  constexpr std::uint8_t kUnknown = 2;
  const std::vector<std::int64_t>& ticks = series.times.ticks;
  std::vector<std::uint8_t> labels(ticks.size(), kUnknown);
  readings.all_of(readings.labels, [&](std::int64_t time, double label) {
    auto& known =
        labels[static_cast<size_t>(std::ranges::lower_bound(ticks, time) - ticks.begin())];
    known = known == 1 || label == 1 ? 1 : 0;
    return true;
  });
  for (auto gap = labels.begin(); (gap = std::find(gap, labels.end(), kUnknown)) != labels.end();) {
    const auto end = std::find_if(gap, labels.end(), [](auto label) { return label != kUnknown; });
    std::fill(gap, end, gap != labels.begin() && end != labels.end() ? gap[-1] & *end : 0);
  }
  return labels;
}

Series aligned_series(const Readings& readings, const Alignment& alignment,
                      const RowsTaken& taken) {
  Series series = empty_series(readings, alignment);
  const bool aligned = is_aligned(readings, alignment);
  if (aligned) {
    copy_rows(readings, series, taken);
  } else {
    fill_rows(readings, series, taken);
  }
  if (!readings.labels.pieces.empty()) series.labels = align_labels(readings, series);
  if (!aligned) note_alignment(readings, series);
  if (series.times.kind == TimeKind::row_number) series.times.ticks = {};
  return series;
}

}  // namespace

Grid choose_grid(const Readings& readings, std::int64_t step) {
  constexpr size_t kEarliest = 8;
  std::vector<std::int64_t> first_times;
  for (const auto& clock : readings.clocks) {
    auto time = clock.begin();
    for (size_t taken = 0; taken < kEarliest && time != clock.end(); ++taken) {
      first_times.push_back(*time);
      time = std::upper_bound(time, clock.end(), *time);
    }
  }
  std::ranges::sort(first_times);
  return Grid::through(first_times, step);
}

void require_room(const Readings& readings, const Alignment& alignment) {
  const Grid grid = choose_grid(readings, alignment.step);
  const Aligner aligner(alignment, grid, [](std::int64_t, std::span<const double>, RowState) {});
  require_room(readings, grid.step, count_grid_rows(readings, grid, aligner),
               count_times(readings));
}

void feed_readings(const Readings& readings, Aligner& aligner, const RowsTaken& taken) {
  struct Feed {
    size_t input = 0;
    const double* values = nullptr;
  };
  std::vector<std::vector<Feed>> feeds(readings.clocks.size());
  size_t input = 0;
  for (const auto* channels : {&readings.signals, &readings.switches}) {
    for (const Channel& channel : *channels) {
      for (const Piece& piece : channel.pieces)
        feeds[piece.clock].push_back({input, piece.values.data()});
      ++input;
    }
  }
  merge_clocks(
      readings, [&](std::int64_t time) { return aligner.move_to(time); },
      [&](size_t clock, size_t row) {
        const std::int64_t time = readings.clocks[clock][row];
        for (const Feed& feed : feeds[clock]) aligner.add(feed.input, time, feed.values[row]);
        if (taken && row > 0 && row % kRowsBetweenReports == 0) taken(clock, row);
      });
}

Series empty_series(const Readings& readings, const Alignment& alignment) {
  Series series{.source = readings.source,
                .times = {.kind = readings.kind},
                .notes = readings.notes,
                .alignment = alignment};
  for (const Channel& signal : readings.signals) {
    series.names.push_back(signal.name);
    series.units.push_back(signal.unit);
  }
  for (const size_t signal : alignment.totals) {
    series.units[signal].append(series.units[signal].empty() ? "" : " ").append(kPerStep);
  }
  // Rows keep their numbers when some are cut off or averaged.
  const bool renumbered = readings.first() != 0 || alignment.step != kTicksPerUnit;
  if (readings.kind == TimeKind::row_number && renumbered) series.times.kind = TimeKind::number;
  return series;
}

Series align(const Readings& readings, const Alignment& alignment) {
  return aligned_series(readings, alignment, {});
}

Series align(Readings&& readings, const Alignment& alignment) {
  Readings spent = std::move(readings);
  return aligned_series(spent, alignment, [&](size_t clock, size_t rows) {
    for (Channel& signal : spent.signals) {
      for (Piece& piece : signal.pieces) {
        if (piece.clock == clock) discard_pages(std::span(piece.values).first(rows));
      }
    }
  });
}

}  // namespace mscred
