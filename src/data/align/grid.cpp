#include "data/align/grid.h"

#include <chrono>
#include <cmath>

#include "data/time/timeline.h"

namespace mscred {
namespace {

// February is this much shorter than the mean month, and a day can lose an hour.
constexpr double kMonthSpread = 2.5 * kTicksPerDay;
// That, and a long weekend.
constexpr std::int64_t kMonthSlack = 6 * kTicksPerDay;
// Within a shorter step, an hour's difference is more likely another pace than a clock change.
constexpr std::int64_t kShortestClockStep = 6 * kTicksPerHour;

/// The last day of a month stays the last.
WideTicks months_later(std::int64_t time, WideTicks count) {
  using namespace std::chrono;
  const sys_days day(floor<days>(nanoseconds(time)));
  const year_month_day from(day);
  const year_month month = from.year() / from.month() + months(static_cast<int>(count));
  const bool ends_month = from.day() == (from.year() / from.month() / last).day();
  const auto last_day = (month / last).day();
  const sys_days to = month / (ends_month ? last_day : std::min(from.day(), last_day));
  return time + WideTicks{(to - day).count()} * kTicksPerDay;
}

}  // namespace

std::int64_t months_near(double ticks) {
  const double months = std::round(ticks / kTicksPerMonth);
  return std::abs(ticks - months * kTicksPerMonth) <= kMonthSpread ? std::llround(months) : 0;
}

Grid Grid::through(std::span<const std::int64_t> ticks, std::int64_t step) {
  Grid own{ticks.front(), step};
  auto time = ticks.begin();
  for (std::size_t seen = 1; seen < kTimesThatShowAGrid; ++seen) {
    const std::int64_t before = *time;
    time = std::upper_bound(time, ticks.end(), before);
    if (time == ticks.end()) break;
    if (own.row_time(*time) == *time) continue;
    if (own.row_time_near(*time).value_or(before) <= before) return {0, step};
    own.origin = *time;
  }
  return {ticks.front(), step};
}

WideTicks Grid::row_of(WideTicks time) const {
  WideTicks row = (time - origin) / step - (step % kTicksPerMonth == 0 ? 1 : 0);
  while (time_of(row) < time) ++row;
  return row;
}

WideTicks Grid::time_of(WideTicks row) const {
  if (step % kTicksPerMonth != 0) return origin + row * step;
  return months_later(origin, row * (step / kTicksPerMonth));
}

WideTicks Grid::time_after(WideTicks row_time) const {
  return step % kTicksPerMonth != 0 ? row_time + step : time_of(row_of(row_time) + 1);
}

WideTicks Grid::time_before(WideTicks row_time) const {
  return step % kTicksPerMonth != 0 ? row_time - step : time_of(row_of(row_time) - 1);
}

std::optional<WideTicks> Grid::row_time_near(std::int64_t time) const {
  if (step < kShortestClockStep) return std::nullopt;
  const WideTicks after = row_time(time);
  const WideTicks before = time_before(after);
  const WideTicks miss = std::min(after - time, time - before);
  const bool near = months_near(static_cast<double>(step)) > 0
                        ? miss > 0 && miss <= kMonthSlack
                        : miss == kTicksPerHour && step % kTicksPerHour == 0;
  if (!near) return std::nullopt;
  return miss == after - time ? after : before;
}

}  // namespace mscred
