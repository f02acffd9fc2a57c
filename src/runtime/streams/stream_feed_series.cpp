// How a stream takes series, whose names are exact and whose times are known.

#include "core/text.h"
#include "data/refuse.h"
#include "runtime/streams/stream_feed.h"

namespace mscred::runtime {
namespace {

struct PlacedReading {
  std::int64_t time = 0;
  Sample::Reading reading;
};

std::vector<Sample> samples_by_time(std::vector<PlacedReading> all) {
  std::ranges::stable_sort(all, {}, &PlacedReading::time);
  std::vector<Sample> samples;
  for (const auto& [time, reading] : all) {
    if (samples.empty() || samples.back().time != time)
      samples.push_back({.time = time, .partial = true});
    samples.back().readings.push_back(reading);
  }
  return samples;
}

}  // namespace

Arrival StreamFeed::read(const sources::Signals& series,
                         const std::function<bool()>& may_add_series) {
  for (size_t place = places_.size(); place < signals_.size(); ++place)
    places_.emplace(signals_[place].name, place);
  Arrival arrival{.batch = {.kind = TimeKind::utc}};
  std::vector<StoredSignal>& changed = arrival.signals;
  std::vector<PlacedReading> all;
  for (const auto& [name, points] : series) {
    const auto known = places_.find(name);
    const size_t count = std::max(signals_.size(), changed.size());
    const size_t place = known != places_.end() ? known->second : count;
    if (place == count && (count >= kMostSeriesInStream || !may_add_series())) {
      if (arrival.left_out++ > 0) continue;
      add_note(arrival.batch.notes, "{} is a new series, and {}. Choose fewer with keep or drop.",
               quote(name),
               count >= kMostSeriesInStream ? "the stream has its limit of 2,000"
                                            : "max_series is reached");
      continue;
    }
    if (place >= signals_.size() || !signals_[place].first) {
      if (changed.empty()) changed = signals_;
      if (place == count) changed.push_back({name});
      changed[place].first = points.front().time;
    }
    for (const auto& [time, value] : points) all.push_back({time, {place, value}});
  }
  arrival.batch.samples = samples_by_time(std::move(all));
  return arrival;
}

}  // namespace mscred::runtime
