#include "data/feed/sample_sets.h"

#include <algorithm>
#include <iterator>

namespace mscred {
namespace {

void average_repeats(std::vector<Sample::Reading>& readings) {
  std::ranges::sort(readings, {}, [](const auto& one) { return std::pair(one.input, one.value); });
  std::size_t kept = 0;
  double count = 0;
  for (const Sample::Reading reading : readings) {
    if (kept == 0 || readings[kept - 1].input != reading.input) {
      readings[kept++] = reading;
      count = 1;
      continue;
    }
    double& mean = readings[kept - 1].value;
    ++count;
    mean += reading.value / count - mean / count;
  }
  readings.resize(kept);
}

}  // namespace

std::vector<Sample> joined_by_time(std::span<const Sample> samples) {
  std::vector<Sample> set;
  for (const Sample& sample : samples) {
    if (set.empty() || set.back().time != sample.time) set.push_back({sample.time});
    std::vector<Sample::Reading>& readings = set.back().readings;
    readings.insert(readings.end(), sample.readings.begin(), sample.readings.end());
  }
  for (Sample& sample : set) average_repeats(sample.readings);
  return set;
}

std::vector<Sample> united(std::span<const Sample> older, std::span<const Sample> newer) {
  std::vector<Sample> set;
  set.reserve(older.size() + newer.size());
  auto old = older.begin();
  for (const Sample& sample : newer) {
    while (old != older.end() && old->time < sample.time) set.push_back(*old++);
    if (old == older.end() || old->time != sample.time) {
      set.push_back(sample);
      continue;
    }
    set.push_back({sample.time});
    std::ranges::set_union(sample.readings, old++->readings,
                           std::back_inserter(set.back().readings), {}, &Sample::Reading::input,
                           &Sample::Reading::input);
  }
  set.insert(set.end(), old, older.end());
  return set;
}

void fill_channels(std::span<const Sample> samples, Readings& readings) {
  const std::size_t signals = readings.signals.size();
  std::vector<std::vector<std::int64_t>> times(signals + readings.switches.size());
  std::vector<std::vector<double>> values(times.size());
  for (const Sample& sample : samples) {
    for (const auto& [input, value] : sample.readings) {
      times.at(input).push_back(sample.time);
      values[input].push_back(value);
    }
  }
  readings.lines = samples.size();
  for (std::size_t input = 0; input < times.size(); ++input) {
    if (times[input].empty()) continue;
    const auto clock = static_cast<std::size_t>(std::ranges::find(readings.clocks, times[input]) -
                                                readings.clocks.begin());
    if (clock == readings.clocks.size()) readings.clocks.push_back(std::move(times[input]));
    (input < signals ? readings.signals[input] : readings.switches[input - signals])
        .pieces.push_back({clock, std::move(values[input])});
  }
}

}  // namespace mscred
