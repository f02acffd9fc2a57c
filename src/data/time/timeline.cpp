#include "data/time/timeline.h"

#include <cctz/time_zone.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "core/duration.h"
#include "core/text.h"

namespace mscred {
namespace {

std::string format_billionths(std::int64_t ticks) {
  std::string text = fmt::format("{}{}.{:09}", ticks < 0 ? "-" : "",
                                 std::abs(ticks / kTicksPerUnit), std::abs(ticks % kTicksPerUnit));
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text;
}

}  // namespace

std::string_view describe(TimeKind kind) {
  constexpr std::array<std::string_view, 4> kKinds{"no time column", "plain numbers as times",
                                                   "times with no zone", "times with a zone"};
  return kKinds[static_cast<std::size_t>(kind)];
}

std::int64_t ticks_now() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

double ticks_between(std::int64_t from, std::int64_t to) {
  const auto distance = static_cast<std::uint64_t>(std::max(from, to)) -
                        static_cast<std::uint64_t>(std::min(from, to));
  return to < from ? -static_cast<double>(distance) : static_cast<double>(distance);
}

double median_step(std::span<const std::int64_t> ticks) {
  std::vector<double> steps;
  for (std::size_t row = 1; row < ticks.size(); ++row) {
    const double step = std::abs(ticks_between(ticks[row - 1], ticks[row]));
    if (step > 0) steps.push_back(step);
  }
  if (steps.empty()) return 0;
  const auto middle = steps.begin() + (std::ssize(steps) - 1) / 2;
  std::ranges::nth_element(steps, middle);
  return *middle;
}

std::string time_text(std::int64_t ticks, TimeKind kind) {
  if (!has_dates(kind)) return format_billionths(ticks);
  const cctz::time_point<std::chrono::nanoseconds> time{std::chrono::nanoseconds(ticks)};
  return cctz::format("%Y-%m-%dT%H:%M:%E*S", time, cctz::utc_time_zone()) +
         (kind == TimeKind::utc ? "Z" : "");
}

std::string length_text(std::int64_t ticks, TimeKind kind) {
  if (!has_dates(kind)) return format_billionths(ticks);
  if (ticks > 0 && ticks % kTicksPerMonth == 0) {
    const auto months = static_cast<std::size_t>(ticks / kTicksPerMonth);
    return months % 12 == 0 ? counted(months / 12, "year") : counted(months, "month");
  }
  return duration_text(static_cast<double>(ticks) / kTicksPerUnit);
}

std::string Timeline::format(std::size_t row) const {
  return time_text(tick(row), kind);
}

std::int64_t Timeline::tick_in_runs(std::size_t row) const {
  const Run& run = *std::ranges::upper_bound(runs, row, {}, &Run::end_row);
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(run.last) -
                                   (run.end_row - 1 - row) * static_cast<std::uint64_t>(run.step));
}

void Timeline::extend(std::int64_t time, std::int64_t step) {
  const Run last = runs.empty() ? Run() : runs.back();
  const auto gap = static_cast<std::uint64_t>(time) - static_cast<std::uint64_t>(last.last);
  if (runs.empty() || std::cmp_not_equal(gap, last.step)) runs.emplace_back();
  runs.back() = {last.end_row + 1, time, step};
}

double Timeline::step_seconds() const {
  return has_dates(kind) ? median_step(ticks) / kTicksPerUnit : 0;
}

}  // namespace mscred
