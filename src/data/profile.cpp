#include "data/profile.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <tuple>

namespace mscred {
namespace {

using std::size_t;

constexpr size_t kPeriods = 24;
constexpr size_t kMostLevels = 10;
constexpr size_t kReadingsPerLevel = 10;
constexpr size_t kShortestStuckRun = 30;
// A stuck sensor's run stands out from the mean run, and from all but one of the others, which a
// solar panel's nights do not.
constexpr size_t kMeanRuns = 20;
constexpr size_t kThirdRuns = 3;

/// Stretches of equal readings.
class Runs {
 public:
  void add(const std::int64_t* time, double value) {
    if (current_.length > 0 && value != value_) finish();
    if (current_.length++ == 0) current_.start = time;
    value_ = value;
  }

  void finish() {
    ++count_;
    if (current_.length > longest_.back().length) {
      longest_.back() = current_;
      std::ranges::sort(longest_, std::greater(), &Run::length);
    }
    current_.length = 0;
  }

  std::optional<std::int64_t> stuck_from(size_t readings) const {
    const size_t length = longest_[0].length;
    const bool stands_out = length >= kShortestStuckRun &&
                            length >= kThirdRuns * longest_[2].length &&
                            length * (count_ - 1) >= kMeanRuns * (readings - length);
    return stands_out ? std::optional(*longest_[0].start) : std::nullopt;
  }

 private:
  struct Run {
    size_t length = 0;
    const std::int64_t* start = nullptr;
  };

  Run current_;
  double value_ = 0;
  size_t count_ = 0;
  std::array<Run, 3> longest_{};
};

size_t count_levels(const Readings& readings, const Channel& signal) {
  std::vector<double> levels;
  readings.all_of(signal, [&](std::int64_t /*time*/, double value) {
    if (std::ranges::find(levels, value) == levels.end()) levels.push_back(value);
    return levels.size() <= kMostLevels;
  });
  return levels.size();
}

/// Adds a stretch of readings to the range and the runs, and returns their sum and count.
std::pair<double, size_t> survey(std::span<const double> values, const std::int64_t* times,
                                 Profile& profile, Runs& runs) {
  double sum = 0;
  size_t count = 0;
  double low = profile.low;
  double high = profile.high;
  for (size_t row = 0; row < values.size(); ++row) {
    const double value = values[row];
    if (std::isnan(value)) continue;
    sum += value;
    ++count;
    low = std::min(low, value);
    high = std::max(high, value);
    runs.add(times + row, value);
  }
  profile.low = low;
  profile.high = high;
  return {sum, count};
}

Profile profile_of(const Readings& readings, const Channel& signal, size_t periods) {
  Profile profile{.low = std::numeric_limits<double>::infinity(),
                  .course = std::vector<double>(periods)};
  profile.high = -profile.low;
  const std::int64_t first = readings.first();
  const double length = ticks_between(first, readings.last()) / static_cast<double>(periods);
  std::vector<size_t> counts(periods);
  Runs runs;
  for (const auto& [clock, values] : signal.pieces) {
    const std::vector<std::int64_t>& ticks = readings.clocks[clock];
    size_t row = 0;
    for (size_t period = 0; period < periods; ++period) {
      const auto within = [&](std::int64_t time) {
        return period + 1 == periods ||
               ticks_between(first, time) < length * static_cast<double>(period + 1);
      };
      const auto end =
          static_cast<size_t>(std::ranges::partition_point(ticks, within) - ticks.begin());
      const auto [sum, count] =
          survey(std::span(values).subspan(row, end - row), ticks.data() + row, profile, runs);
      profile.course[period] += sum;
      counts[period] += count;
      profile.readings += count;
      row = end;
    }
  }
  runs.finish();
  std::ranges::transform(profile.course, counts, profile.course.begin(),
                         [](double sum, size_t count) {
                           return count > 0 ? sum / static_cast<double>(count) : std::nan("");
                         });
  const size_t levels = count_levels(readings, signal);
  profile.constant = levels == 1;
  profile.discrete =
      levels > 1 && levels <= std::min(kMostLevels, profile.readings / kReadingsPerLevel);
  if (levels > kMostLevels) profile.stuck_from = runs.stuck_from(profile.readings);
  return profile;
}

void measure_missing(const Series& series, std::span<Profile> profiles) {
  std::vector<size_t> missing(series.signals());
  double rows = 0;
  for (size_t row = 0; row < series.rows(); ++row) {
    if (series.state(row) == RowState::outage) continue;
    ++rows;
    const auto values = series.slice(row, 1);
    for (size_t i = 0; i < values.size(); ++i) missing[i] += std::isnan(values[i]) ? 1 : 0;
  }
  // A total's first reading has no rise, but is not missing.
  for (const size_t signal : series.alignment.totals)
    missing[signal] -= std::min<size_t>(missing[signal], 1);
  for (size_t i = 0; i < missing.size(); ++i)
    profiles[i].missing = static_cast<double>(missing[i]) / rows;
}

void find_duplicates(const Series& series, std::span<Profile> profiles) {
  const auto same = [&](size_t one, size_t other) {
    size_t row = 0;
    while (row < series.rows() && !std::islessgreater(series.at(row, one), series.at(row, other)))
      ++row;
    return row == series.rows();
  };
  std::map<std::tuple<size_t, double, double>, std::vector<size_t>> alike;
  for (size_t signal = 0; signal < profiles.size(); ++signal) {
    Profile& profile = profiles[signal];
    if (profile.low >= profile.high) continue;
    std::vector<size_t>& earlier = alike[{profile.readings, profile.low, profile.high}];
    const auto twin =
        std::ranges::find_if(earlier, [&](size_t other) { return same(signal, other); });
    if (twin == earlier.end()) {
      earlier.push_back(signal);
    } else {
      profile.duplicate_of = *twin;
    }
  }
}

}  // namespace

std::vector<Profile> profile_signals(const Readings& readings, const Series& series,
                                     const Threads& threads) {
  std::vector<Profile> profiles(series.signals());
  threads.for_each(profiles.size(), [&](size_t signal, size_t /*worker*/) {
    profiles[signal] =
        profile_of(readings, readings.signals[signal], std::min(kPeriods, series.rows()));
  });
  for (const size_t signal : series.alignment.totals) profiles[signal].counter = true;
  measure_missing(series, profiles);
  find_duplicates(series, profiles);
  return profiles;
}

}  // namespace mscred
