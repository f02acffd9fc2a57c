#include "data/align/sampling_interval.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <utility>

#include "core/lists.h"
#include "data/align/alignment.h"
#include "data/align/grid.h"

namespace mscred {
namespace {

using std::size_t;

constexpr size_t kSampledGaps = 4096;
constexpr double kLongestStep = 4e18;
// So many gaps in a row, each within this share of the first, are a pace. Nights, weekends and
// outages come singly.
constexpr double kGapsThatShowAPace = 8;
constexpr double kPaceTolerance = 0.25;
// With fewer gaps, neither their lengths nor the changes show how a signal is logged. It then
// counts as logged on change if it is usually silent for as many steps.
constexpr size_t kGapsThatShowLogging = 10;

// A signal that is logged on change gets no more rows than this for its usual gap.
constexpr double kMostScansPerGap = 20;
constexpr auto kRoundSeconds =
    std::to_array<double>({15, 30, 60, 120, 180, 300, 600, 900, 1200, 1800, 3600, 7200, 10'800,
                           14'400, 21'600, 28'800, 43'200, 86'400, 604'800});

/// The shortest round time that is at least `ticks`.
double round_step_from(double ticks) {
  if (ticks > 10.0 * kTicksPerUnit && ticks <= kRoundSeconds.back() * kTicksPerUnit)
    return *std::ranges::lower_bound(kRoundSeconds, ticks / kTicksPerUnit) * kTicksPerUnit;
  const double decade = std::pow(10, std::floor(std::log10(ticks)));
  constexpr std::array kDigits{1.0, 2.0, 5.0};
  const auto* const digit = std::ranges::lower_bound(kDigits, ticks / decade);
  return (digit == kDigits.end() ? 10 : *digit) * decade;
}

/// The round time within a few percent of `ticks`, or else four digits of it.
double rounded_step(double ticks) {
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

SamplingInterval::SamplingInterval(const Readings& readings, const Channel& signal)
    : dated_(has_dates(readings.kind)) {
  // In stretches, which a sparse signal fills as well as a dense one, and no rhythm can hide from.
  const size_t stretch = kSampledGaps / 16;
  const size_t period = std::max(stretch, signal.cells() / 16);
  std::optional<std::pair<std::int64_t, double>> last;
  size_t until_stretch = 0;
  size_t left_in_stretch = 0;
  std::vector<double> changes;
  std::vector<Run> runs;
  Run run;
  double all_gaps = 0;
  readings.all_of(signal, [&](std::int64_t time, double value) {
    if (last && time <= last->first) return true;
    if (until_stretch-- == 0)
      std::tie(until_stretch, left_in_stretch) = std::pair(period - 1, stretch);
    const auto before = std::exchange(last, std::pair(time, value));
    if (!before) return true;
    const double gap = ticks_between(before->first, time);
    if (left_in_stretch > 0) {
      gaps_.push_back(gap);
      changes.push_back(std::abs(value - before->second));
      --left_in_stretch;
    }
    if (std::abs(gap - run.first) > kPaceTolerance * run.first) {
      if (run.gaps >= kGapsThatShowAPace) runs.push_back(run);
      run = {.first = gap};
    }
    run.time += gap;
    ++run.gaps;
    ++all_gaps;
    return true;
  });
  if (gaps_.empty()) return;
  if (run.gaps >= kGapsThatShowAPace) runs.push_back(run);
  std::ranges::sort(gaps_);
  find_slower_pace(runs, all_gaps);
  find_deadband(std::move(changes));
}

void SamplingInterval::find_slower_pace(std::span<const Run> runs, double all_gaps) {
  const double median = gap(0.5);
  Run longest;
  Run all;
  for (const Run& run : runs) {
    if (run.time < 1.5 * median * run.gaps) continue;
    all.time += run.time;
    all.gaps += run.gaps;
    if (run.time > longest.time) longest = run;
  }
  if (all.time > (all_gaps - all.gaps) * median) slower_ = longest;
}

// A polled signal often repeats itself, or nearly so. One that is logged on change never does.
void SamplingInterval::find_deadband(std::vector<double> changes) {
  const bool even = gap(0.99) <= 1.5 * gap(0.5) && gap(0.5) <= 1.5 * gap(0.01);
  if (even) return;
  std::ranges::sort(changes);
  // Few changes of noise may all be large by chance.
  const double least_share = std::max(
      0.1, static_cast<double>(kGapsThatShowLogging) / static_cast<double>(changes.size()));
  has_deadband_ = changes[changes.size() / 100] > least_share * changes[changes.size() / 2];
}

double SamplingInterval::gap(double share) const {
  return gaps_[static_cast<size_t>(share * static_cast<double>(gaps_.size() - 1))];
}

std::int64_t SamplingInterval::step_of(double mean_gap, bool exact) const {
  // Every 30 days is not monthly, but most years are equally long.
  const std::int64_t months = dated_ ? months_near(std::min(mean_gap, kLongestStep)) : 0;
  if (months > 0 && (!exact || months % 12 == 0)) return months * kTicksPerMonth;
  return std::llround(std::clamp(exact ? mean_gap : rounded_step(mean_gap), 1.0, kLongestStep));
}

std::int64_t SamplingInterval::commonest_step() const {
  if (gaps_.empty()) return 0;
  const double median = gap(0.5);
  const std::span near(std::ranges::upper_bound(gaps_, median / 2),
                       std::ranges::lower_bound(gaps_, 1.5 * median));
  const bool exact = 10 * std::ranges::equal_range(near, median).size() >= 9 * near.size();
  const double mean =
      std::accumulate(near.begin(), near.end(), 0.0) / static_cast<double>(near.size());
  return step_of(exact ? median : mean, exact);
}

std::int64_t SamplingInterval::step() const {
  if (!slower_) return has_deadband_ && shows_changes() ? scan_step() : commonest_step();
  const double mean = slower_->time / slower_->gaps;
  return step_of(mean, mean == slower_->first);
}

// The usual gap between changes says how calm a signal is, and not how fast it can fail.
std::int64_t SamplingInterval::scan_step() const {
  const double shortest = std::max(gap(0.05), gap(0.5) / kMostScansPerGap);
  std::int64_t common = 0;
  for (const double one : gaps_)
    common = std::gcd(common, std::llround(std::min(one, kLongestStep)));
  const auto grid = static_cast<double>(common);
  if (kMostScansPerGap * grid >= gap(0.5)) return step_of(grid, /*exact=*/true);
  return std::min(commonest_step(), step_of(round_step_from(shortest), /*exact=*/true));
}

bool SamplingInterval::is_on_change(std::int64_t step) const {
  if (gaps_.size() >= kGapsThatShowLogging) return shows_changes();
  return gaps_.empty() || gap(0.5) >= kGapsThatShowLogging * static_cast<double>(step);
}

bool SamplingInterval::shows_changes() const {
  if (gaps_.size() < kGapsThatShowLogging) return false;
  // The pauses of a timetable, such as weekends, are all alike.
  const bool varied = gap(0.9) > 1.1 * gap(0.8) && gap(0.97) > 1.1 * gap(0.9);
  return has_deadband_ || (is_irregular() && varied);
}

size_t SamplingInterval::hold(std::int64_t step) const {
  if (gaps_.empty()) return kLongestHoldRows;
  // A long gap is an outage for a signal that is polled, but not for one that is logged on change.
  const double longest =
      has_deadband_ || is_irregular() ? gap(0.99) : std::min(gap(0.99), 3 * gap(0.5));
  const double empty_rows = std::ceil(longest / static_cast<double>(step)) - 1;
  return static_cast<size_t>(std::min<double>(empty_rows, kLongestHoldRows));
}

std::int64_t usual_step(const Readings& readings, std::span<const SamplingInterval> intervals,
                        std::int64_t (SamplingInterval::*step_of)() const) {
  std::map<size_t, std::int64_t> by_clock;
  for (size_t signal = 0; signal < intervals.size(); ++signal) {
    const std::int64_t step = (intervals[signal].*step_of)();
    if (step == 0) continue;
    const auto entry = by_clock.try_emplace(readings.signals[signal].pieces[0].clock, step).first;
    entry->second = std::min(entry->second, step);
  }
  std::vector<std::int64_t> steps = mapped(by_clock, [](const auto& item) { return item.second; });
  std::ranges::sort(steps);
  return steps.empty() ? 0 : steps[(steps.size() - 1) / 2];
}

}  // namespace mscred
