#pragma once

// When a stream trains, by the length of its own history.

#include <numbers>
#include <span>

#include "runtime/storage/row_store.h"

namespace mscred::runtime {

inline constexpr std::int64_t kWeek = 7 * kDay;
/// A model with less history has not seen every regime.
inline constexpr std::int64_t kMatureSeconds = 4 * kWeek;

/// A week of rows with one or two lost is a week.
inline bool has_reached(std::int64_t seconds, std::int64_t wanted) {
  return seconds >= wanted - std::min(kHour, wanted / 100);
}

/// At 1, 2, 4 and 8 weeks, and then weekly.
inline std::int64_t next_training_age(std::int64_t age) {
  for (const std::int64_t weeks : {1, 2, 4, 8}) {
    if (!has_reached(age, weeks * kWeek)) return weeks * kWeek;
  }
  return age + kWeek;
}

/// For how long a feed has run, without its gaps of over three days. Without dates, each time
/// counts as a minute. `usual_gap` is in ticks.
inline std::int64_t history_seconds(std::span<const ChunkSize> chunks, TimeKind kind,
                                    double usual_gap) {
  double ticks = chunks.empty() ? 0 : usual_gap;
  std::int64_t times = 0;
  for (size_t i = 0; i < chunks.size(); ++i) {
    const double gap = i > 0 ? ticks_between(chunks[i - 1].last, chunks[i].first) : 0;
    ticks += ticks_between(chunks[i].first, chunks[i].last) +
             (gap <= Chunks::kLongestGap ? gap : usual_gap);
    times += chunks[i].samples;
  }
  return has_dates(kind) ? std::llround(ticks / kTicksPerUnit) : times * kMinute;
}

/// Whether a time lies in one of the stretches that are kept if only a share of a history is. They
/// are spread evenly, at no fixed time of day, and those of a smaller share are among them.
inline bool is_in_kept_stretch(std::int64_t time, double step, double share) {
  // Long enough for the slowest averages.
  constexpr double kStretchSteps = 2048;
  // A power of two stays the same though the step is measured anew.
  const double length = std::exp2(std::ceil(std::log2(kStretchSteps * std::max(step, 1.0))));
  const double turns = std::floor(static_cast<double>(time) / length) * std::numbers::phi;
  return turns - std::floor(turns) < share;
}

}  // namespace mscred::runtime
