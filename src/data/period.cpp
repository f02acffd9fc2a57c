#include "data/period.h"

#include <algorithm>
#include <limits>

#include "data/align/aligner.h"
#include "data/refuse.h"
#include "data/time/time_flags.h"

namespace mscred {
namespace {

using Ticks = std::numeric_limits<std::int64_t>;

// Long enough for every average in a score to forget how it began.
constexpr std::int64_t kEarlierRows = 1000;

std::int64_t start_of_warm_up(std::int64_t from, TimeKind kind, const ReadOptions& options) {
  if (!options.learnt) return from;
  const bool own_step = !options.step.empty();
  if (!own_step && !steps_compare(options.learnt->kind, kind)) return Ticks::min();
  const WideTicks step =
      own_step ? parse_length("`step`", options.step, kind) : options.learnt->step;
  return narrowed(from - kEarlierRows * step);
}

/// Takes the first `count` items out of `items`.
template <class T>
std::vector<T> take_front(std::vector<T>& items, std::size_t count) {
  const auto end = items.begin() + static_cast<std::ptrdiff_t>(std::min(count, items.size()));
  std::vector<T> front(items.begin(), end);
  items.erase(items.begin(), end);
  return front;
}

}  // namespace

void keep_period(Readings& readings, const ReadOptions& options) {
  if (options.from.empty() && options.to.empty()) return;
  const TimeKind kind = readings.kind;
  const std::int64_t from =
      options.from.empty() ? Ticks::min() : parse_bound(Bound::from, options, kind);
  const std::int64_t to = options.to.empty() ? Ticks::max() : parse_bound(Bound::to, options, kind);
  const auto is_outside = [&](const std::vector<std::int64_t>& clock) {
    const auto first = std::ranges::lower_bound(clock, from);
    return first == clock.end() || *first > to;
  };
  if (std::ranges::all_of(readings.clocks, is_outside)) {
    refuse("`from` and `to` leave no row of {}, which runs from {} to {}.", readings.source,
           time_text(readings.first(), kind), time_text(readings.last(), kind));
  }
  readings.keep_between(start_of_warm_up(from, kind, options), to);
}

void set_earlier_rows_apart(Series& series, TimeKind kind, const ReadOptions& options) {
  if (options.from.empty()) return;
  const std::int64_t from = parse_bound(Bound::from, options, kind);
  std::size_t rows = 0;
  while (rows + 1 < series.rows() && series.times.tick(rows) < from) ++rows;
  if (rows == 0) return;
  // Rows keep their numbers.
  if (series.times.kind == TimeKind::row_number) {
    Timeline numbered{.kind = TimeKind::number};
    for (std::size_t row = 0; row < series.rows(); ++row)
      numbered.ticks.push_back(series.times.tick(row));
    series.times = std::move(numbered);
  }
  series.earlier = std::make_shared<Series>(
      Series{.names = series.names,
             .values = take_front(series.values, rows * series.signals()),
             .times = {series.times.kind, take_front(series.times.ticks, rows)},
             .states = take_front(series.states, rows)});
  take_front(series.labels, rows);
}

}  // namespace mscred
