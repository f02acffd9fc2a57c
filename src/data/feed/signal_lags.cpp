#include "data/feed/signal_lags.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/align/grid.h"

namespace mscred {
namespace {

// A lag counts once it has come twice in a row, and is forgotten over some fifty deliveries.
constexpr double kLagKept = 0.98;
constexpr double kLagMargin = 1.25;

}  // namespace

void SignalLags::add(std::span<const Sample> samples, std::optional<std::int64_t> head,
                     std::int64_t until) {
  std::vector<bool> has_come(lags_.size());
  for (const Sample& sample : samples) {
    if (sample.time > until) break;
    for (const Sample::Reading& reading : sample.readings) {
      if (reading.input >= lags_.size()) {
        lags_.resize(reading.input + 1);
        has_come.resize(lags_.size());
      }
      Lag& lag = lags_[reading.input];
      if (sample.time <= lag.newest) continue;
      lag.newest = sample.time;
      if (has_come[reading.input]) continue;
      has_come[reading.input] = true;
      note_delivery(lag, sample.time, head);
    }
  }
}

void SignalLags::note_delivery(Lag& lag, std::int64_t time, std::optional<std::int64_t> head) {
  // A reading that follows the others of its own time lags too, if only by a tick.
  const double now = head && time <= head ? ticks_between(time, *head) + 1 : 0;
  // One that catches up comes faster than the feed moves on.
  const std::int64_t feed_time = head.value_or(time);
  const double moved = ticks_between(std::exchange(lag.head, feed_time), feed_time);
  const double before = std::exchange(lag.last, now);
  const double repeated = moved > 0 && before - now <= moved ? std::min(now, before) : 0;
  changed_ = changed_ || repeated > kLagMargin * lag.usual;
  lag.usual = std::max(repeated, lag.usual * kLagKept);
  if (lag.usual < 1 - kLagKept) lag.usual = 0;
}

void SignalLags::note_newest(std::span<const Sample> samples) {
  for (const Sample& sample : samples) {
    for (const Sample::Reading& reading : sample.readings) {
      if (reading.input >= lags_.size()) lags_.resize(reading.input + 1);
      std::optional<std::int64_t>& newest = lags_[reading.input].newest;
      newest = std::max(newest, std::optional(sample.time));
    }
  }
}

void SignalLags::forget_after(std::int64_t time) {
  for (Lag& lag : lags_) lag.newest = std::min(lag.newest, std::optional(time));
}

double SignalLags::wait(std::size_t signal) const {
  return signal < lags_.size() ? std::ceil(kLagMargin * lags_[signal].usual) : 0;
}

std::optional<std::int64_t> SignalLags::newest(std::size_t signal) const {
  return signal < lags_.size() ? lags_[signal].newest : std::nullopt;
}

std::int64_t SignalLags::complete_until(std::size_t signal, std::int64_t head,
                                        double longest) const {
  const double ticks = wait(signal);
  if (ticks > longest) return head;
  const std::int64_t overdue = narrowed(head - static_cast<WideTicks>(ticks));
  return std::clamp(newest(signal).value_or(overdue), overdue, head);
}

void SignalLags::serialize(StateArchive& archive) {
  changed_ = false;
  archive.keep_size("lags.signals", lags_);
  for (Lag& lag : lags_) {
    archive.keep("lags.newest", lag.newest);
    archive.keep("lags.head", lag.head);
    archive.keep("lags.last", lag.last);
    archive.keep("lags.usual", lag.usual);
  }
}

}  // namespace mscred
