#include "sources/mqtt/arrival_clock.h"

namespace mscred::sources {
namespace {

constexpr std::int64_t kBurstTicks = kTicksPerUnit / 2;
constexpr std::int64_t kMicrosecond = 1000;
// A broker sends what it has kept at once, and with no longer pause than this.
constexpr std::int64_t kLongestBacklogPause = 60 * kTicksPerUnit;

}  // namespace

ArrivalClock::ArrivalClock(PaceOf pace_of, std::int64_t now)
    : pace_of_(std::move(pace_of)), connected_(now), swept_(now) {}

ArrivalClock::Burst& ArrivalClock::burst_of(const std::string& stream) {
  const auto [place, is_new] = bursts_.try_emplace(stream, Burst{.arrived = connected_});
  if (is_new && swept_ == connected_) {
    if (const std::optional<StreamPace> pace = pace_of_(stream))
      place->second = {connected_, pace->newest, pace->gap / kMicrosecond * kMicrosecond};
  }
  return place->second;
}

std::int64_t ArrivalClock::time_of(const std::string& stream, const std::string& signal,
                                   std::int64_t now) {
  if (std::abs(now - swept_) > kLongestBacklogPause) {
    std::erase_if(bursts_, [&](const auto& one) {
      return std::abs(now - one.second.arrived) > kLongestBacklogPause;
    });
    swept_ = now;
  }
  Burst& burst = burst_of(stream);
  const std::int64_t pause = std::abs(now - burst.arrived);
  if (burst.signals.empty() || burst.signals.contains(signal) || pause > kBurstTicks) {
    const std::int64_t gap = burst.backlog_gap;
    // Live readings come at the usual pace. The first of a backlog waits for the connection.
    const bool is_hasty = pause < gap / 2 || (burst.signals.empty() && pause < kBurstTicks);
    const bool is_behind =
        gap > 0 && is_hasty && ticks_between(burst.time, now) > static_cast<double>(gap);
    std::int64_t time = now / kMicrosecond * kMicrosecond;
    if (std::abs(ticks_between(burst.time, time)) <= kBurstTicks)
      time = std::max(time, burst.time + kMicrosecond);
    burst = is_behind ? Burst{now, burst.time + gap, gap} : Burst{now, time};
  }
  burst.signals.insert(signal);
  return burst.time;
}

}  // namespace mscred::sources
