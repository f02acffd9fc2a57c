#include "sensors/fitting/wild_values.h"

#include <set>
#include <utility>

#include "core/view.h"
#include "data/middle_range.h"

namespace mscred {
namespace {

// A signal's own tail thins out with distance. Values lie apart if there are this many times as
// many of them as in the octave of distance before them.
constexpr size_t kApartRatio = 4;
constexpr int kFarthestOctave = 40;
constexpr size_t kFewestUsualSpikes = 30;
constexpr int kNearestSpikeOctave = 2;
// A later spike may be this many times the largest so far.
constexpr double kSpikeMargin = 1.5;
// A signal has moved if it is this far outside its usual range, in such ranges.
constexpr double kMovedRanges = 0.5;
constexpr size_t kWitnessedRowsTried = 256;
constexpr size_t kFewestScheduledDays = 4;
constexpr double kScheduleSlackTicks = 600.0 * kTicksPerUnit;

/// Rows in which one signal is far from its usual range, on one side.
struct FarRows {
  const Series& series;
  std::span<const MiddleRange> usual;
  size_t signal = 0;
  std::vector<size_t> rows;  ///< in order

  double value(size_t row) const { return series.at(row, signal); }
  bool has(size_t row) const { return std::ranges::binary_search(rows, row); }
  bool lasts(size_t row) const { return has(row - 1) || has(row + 1); }
  bool is_usual_value(size_t row) const { return value(row) == value(rows[rows.size() / 2]); }
  int octave(size_t row) const {
    return std::min(std::ilogb(usual[signal].distance(value(row))), kFarthestOctave);
  }
  template <class Test>
  bool mostly(const Test& test, size_t stride = 1) const {
    size_t passed = 0;
    for (size_t i = 0; i < rows.size(); i += stride) passed += test(rows[i]) ? 1 : 0;
    return 2 * passed > ceil_div(rows.size(), stride);
  }
};

/// Whether varying readings come again at the same time of the day or the week.
bool keep_a_schedule(const FarRows& far) {
  if (!has_dates(far.series.times.kind)) return false;
  const std::vector<std::int64_t>& ticks = far.series.times.ticks;
  std::set<std::int64_t> days;
  for (const size_t row : far.rows) days.insert(ticks[row] / kTicksPerDay);
  if (days.size() < kFewestScheduledDays ||
      far.mostly([&](size_t row) { return far.is_usual_value(row); }))
    return false;
  const auto comes_again = [&](size_t row, double after) {
    const auto lag = [&](size_t other) { return ticks_between(ticks[row], ticks[other]) - after; };
    const auto next = std::ranges::lower_bound(far.rows, -kScheduleSlackTicks, {}, lag);
    return next != far.rows.end() && lag(*next) <= kScheduleSlackTicks;
  };
  return far.mostly([&](size_t row) { return comes_again(row, kTicksPerDay); }) ||
         far.mostly([&](size_t row) { return comes_again(row, 7 * kTicksPerDay); });
}

/// Whether one other signal moves in most of the rows. A failing logger writes the same into every
/// column, which does not count; a stop does, as a 0.
bool have_a_witness(const FarRows& far) {
  for (size_t other = 0; other < far.usual.size(); ++other) {
    const auto moves = [&](size_t row) {
      const double value = far.series.at(row, other);
      if (is_error_code(value) || (value == far.value(row) && value != 0)) return false;
      return std::abs(far.usual[other].distance(value)) >= kMovedRanges;
    };
    if (other != far.signal && far.mostly(moves, ceil_div(far.rows.size(), kWitnessedRowsTried)))
      return true;
  }
  return false;
}

/// Whether they are so brief and so far apart from the rest that scoring can pass
/// them over.
bool are_usual_spikes(const FarRows& far) {
  const auto is_near = [&](size_t row) { return far.octave(row) < kNearestSpikeOctave; };
  const auto lasts = [&](size_t row) { return far.has(row - 1) && far.has(row - 2); };
  return far.rows.size() >= kFewestUsualSpikes && std::ranges::none_of(far.rows, is_near) &&
         20 * std::ranges::count_if(far.rows, lasts) <= std::ssize(far.rows) &&
         !keep_a_schedule(far) && !have_a_witness(far);
}

bool are_wild(const FarRows& far) {
  const auto is_code = [&](size_t row) {
    return is_error_code(far.value(row)) || (far.value(row) == 0 && !far.lasts(row));
  };
  if (far.mostly(is_code)) return true;
  if (keep_a_schedule(far)) return false;
  const auto is_extreme = [&](size_t row) {
    return std::abs(far.usual[far.signal].distance(far.value(row))) >= kFarthestHabitRanges;
  };
  if (far.mostly(is_extreme) && !are_usual_spikes(far))
    return !far.mostly([&](size_t row) { return far.lasts(row); }) || !have_a_witness(far);
  const auto spikes =
      std::ranges::count_if(far.rows, [&](size_t row) { return !far.has(row - 1); });
  return std::cmp_less(spikes, spikes_of_a_habit(far.series.rows())) && !have_a_witness(far);
}

/// From the usual range, in the signal's unit.
struct Distances {
  double wild = std::numeric_limits<double>::infinity();
  double nearest_spike = std::numeric_limits<double>::infinity();
  double farthest_spike = 0;
};

Distances distances_of(FarRows far) {
  const MiddleRange& usual = far.usual[far.signal];
  const auto beyond = [&](size_t row) {
    return std::max(far.value(row) - usual.high, usual.low - far.value(row));
  };
  Distances found;
  bool tried = false;
  for (int octave = 0; !far.rows.empty(); ++octave) {
    const size_t nearer =
        std::erase_if(far.rows, [&](size_t row) { return far.octave(row) == octave; });
    tried = tried && nearer == 0;
    if (tried || kApartRatio * nearer > far.rows.size()) continue;
    const double distance = std::ldexp(usual.width, octave + 1);
    if (are_wild(far)) {
      found.wild = distance;
      break;
    }
    if (found.farthest_spike == 0 && are_usual_spikes(far)) {
      found.nearest_spike = distance;
      found.farthest_spike = kSpikeMargin * beyond(std::ranges::max(far.rows, {}, beyond));
    }
    tried = true;
  }
  return found;
}

/// The limit on one side. `edge` is that of the usual range, and `side` is -1 or 1.
double find_limit(FarRows far, double edge, double side, Plausible& plausible) {
  const size_t signal = far.signal;
  const auto [wild, nearest_spike, farthest_spike] = distances_of(std::move(far));
  plausible.has_wild_values = plausible.has_wild_values || std::isfinite(wild);
  if (farthest_spike > 0) {
    plausible.habits.push_back(
        {signal, edge + side * nearest_spike, edge + side * std::min(wild, farthest_spike)});
  }
  return edge + side * std::min(wild, nearest_spike);
}

}  // namespace

std::vector<Plausible> limits_of_wild_values(const Series& series) {
  std::vector<MiddleRange> usual;
  usual.reserve(series.signals());
  for (size_t signal = 0; signal < series.signals(); ++signal)
    usual.push_back(MiddleRange::of(series.present_values(signal)));
  std::vector<FarRows> below;
  std::vector<FarRows> above;
  for (size_t signal = 0; signal < series.signals(); ++signal) {
    below.push_back({series, usual, signal});
    above.push_back({series, usual, signal});
  }
  for (size_t row = 0; row < series.rows(); ++row) {
    if (series.state(row) != RowState::running) continue;
    for (size_t signal = 0; signal < series.signals(); ++signal) {
      const double distance = usual[signal].distance(series.at(row, signal));
      if (std::abs(distance) >= 1) (distance < 0 ? below : above)[signal].rows.push_back(row);
    }
  }
  std::vector<Plausible> limits(series.signals());
  for (size_t signal = 0; signal < series.signals(); ++signal) {
    Plausible& own = limits[signal];
    own.low = find_limit(std::move(below[signal]), usual[signal].low, -1, own);
    own.high = find_limit(std::move(above[signal]), usual[signal].high, 1, own);
  }
  return limits;
}

}  // namespace mscred
