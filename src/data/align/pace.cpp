#include "data/align/pace.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <optional>

#include "data/align/alignment.h"

namespace mscred {
namespace {

using std::size_t;

constexpr size_t kSampledGaps = 4096;
constexpr double kLongestStep = 4e18;

/// The round time within a few percent of `ticks`, or else four digits of it.
double rounded_step(double ticks) {
  constexpr auto kRoundSeconds =
      std::to_array<double>({15, 30, 60, 120, 180, 300, 600, 900, 1200, 1800, 3600, 7200, 10'800,
                             14'400, 21'600, 28'800, 43'200, 86'400, 604'800});
  // A slow logger means a round time, and runs late. A fast sampler means its rate.
  const double tolerance = 2 * ticks > kTicksPerUnit ? 0.07 : 0.01;
  const auto near = [&](double round) { return std::abs(round - ticks) <= tolerance * round; };
  for (const double seconds : kRoundSeconds) {
    if (near(seconds * kTicksPerUnit)) return seconds * kTicksPerUnit;
  }
  const double decade = std::pow(10, std::floor(std::log10(ticks)));
  for (const double digit : {1.0, 2.0, 2.5, 5.0, 10.0}) {
    if (near(digit * decade)) return digit * decade;
  }
  return std::round(1000 * ticks / decade) * decade / 1000;
}

}  // namespace

Pace::Pace(const Readings& readings, const Channel& signal) {
  // In runs, which a sparse signal fills as well as a dense one, and no rhythm can hide from.
  const size_t run = kSampledGaps / 16;
  const size_t period = std::max(run, signal.cells() / 16);
  std::optional<std::int64_t> last;
  size_t until_run = 0;
  size_t left_in_run = 0;
  readings.all_of(signal, [&](std::int64_t time, double /*value*/) {
    if (last && time <= *last) return true;
    if (until_run-- == 0) std::tie(until_run, left_in_run) = std::pair(period - 1, run);
    if (last && left_in_run > 0) {
      gaps_.push_back(ticks_between(*last, time));
      --left_in_run;
    }
    last = time;
    return true;
  });
  std::ranges::sort(gaps_);
}

double Pace::gap(double share) const {
  return gaps_[static_cast<size_t>(share * static_cast<double>(gaps_.size() - 1))];
}

std::int64_t Pace::step() const {
  if (gaps_.empty()) return 0;
  const double median = gap(0.5);
  const std::span near(std::ranges::upper_bound(gaps_, median / 2),
                       std::ranges::lower_bound(gaps_, 1.5 * median));
  const bool exact = 10 * std::ranges::equal_range(near, median).size() >= 9 * near.size();
  const double mean =
      std::accumulate(near.begin(), near.end(), 0.0) / static_cast<double>(near.size());
  return std::llround(std::clamp(exact ? median : rounded_step(mean), 1.0, kLongestStep));
}

size_t Pace::hold(std::int64_t step) const {
  if (gaps_.empty()) return kLongestHoldRows;
  // A long gap is an outage for a signal that is polled, but not for one that is logged on change.
  const bool polled = gap(0.8) <= 2 * gap(0.5);
  const double longest = polled ? std::min(gap(0.99), 3 * gap(0.5)) : gap(0.99);
  const double empty_rows = std::ceil(longest / static_cast<double>(step)) - 1;
  return static_cast<size_t>(std::min<double>(empty_rows, kLongestHoldRows));
}

std::int64_t usual_step(const Readings& readings, std::span<const Pace> paces) {
  std::map<size_t, std::int64_t> by_clock;
  for (size_t signal = 0; signal < paces.size(); ++signal) {
    const std::int64_t step = paces[signal].step();
    if (step == 0) continue;
    const auto entry = by_clock.try_emplace(readings.signals[signal].pieces[0].clock, step).first;
    entry->second = std::min(entry->second, step);
  }
  std::vector<std::int64_t> steps;
  steps.reserve(by_clock.size());
  for (const auto& [clock, step] : by_clock) steps.push_back(step);
  std::ranges::sort(steps);
  return steps.empty() ? 0 : steps[(steps.size() - 1) / 2];
}

}  // namespace mscred
