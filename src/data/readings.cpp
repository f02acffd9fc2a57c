#include "data/readings.h"

#include <algorithm>
#include <limits>

namespace mscred {

std::int64_t Readings::first() const {
  std::int64_t time = std::numeric_limits<std::int64_t>::max();
  for (const auto& clock : clocks) time = clock.empty() ? time : std::min(time, clock.front());
  return time;
}

std::int64_t Readings::last() const {
  std::int64_t time = std::numeric_limits<std::int64_t>::min();
  for (const auto& clock : clocks) time = clock.empty() ? time : std::max(time, clock.back());
  return time;
}

std::vector<double> Channel::values() const {
  std::vector<double> values;
  for (const Piece& piece : pieces)
    std::ranges::remove_copy_if(piece.values, std::back_inserter(values),
                                [](double value) { return std::isnan(value); });
  return values;
}

void Readings::keep_between(std::int64_t from, std::int64_t to) {
  std::vector<std::pair<std::ptrdiff_t, std::ptrdiff_t>> kept;
  for (const auto& clock : clocks) {
    const auto begin = std::ranges::lower_bound(clock, from);
    kept.emplace_back(begin - clock.begin(),
                      std::upper_bound(begin, clock.end(), to) - clock.begin());
  }

  const auto cut = [&](auto& items, std::size_t clock) {
    items.erase(items.begin() + kept[clock].second, items.end());
    items.erase(items.begin(), items.begin() + kept[clock].first);
  };
  const auto cut_channel = [&](Channel& channel) {
    all_of(channel, [&](std::int64_t time, double value) {
      if (time < from) channel.earlier = {time, value};
      return time < from;
    });
    for (Piece& piece : channel.pieces) cut(piece.values, piece.clock);
  };
  std::ranges::for_each(signals, cut_channel);
  std::ranges::for_each(switches, cut_channel);
  cut_channel(labels);
  for (std::size_t clock = 0; clock < clocks.size(); ++clock) cut(clocks[clock], clock);
}

}  // namespace mscred
