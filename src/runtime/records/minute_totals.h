#pragma once

#include "capture/traffic.h"
#include "data/time/timeline.h"
#include "sources/series_batch.h"

namespace mscred::runtime {

/// Turns a network's totals into readings, a whole minute at a time.
class MinuteTotals {
 public:
  sources::Signals add(const capture::Traffic& traffic) {
    constexpr std::int64_t kLongestPauseMinutes = 10;
    sources::Signals readings;
    if (traffic.totals.empty()) return readings;
    if (traffic.is_first || traffic.totals.rbegin()->first < minute_ - kLongestPauseMinutes)
      *this = {};
    for (const auto& [minute, totals] : traffic.totals) {
      // A capture begins in the middle of a minute, which would look like a dip.
      if (minute - minute_ > kLongestPauseMinutes) {
        *this = {};
        minute_ = minute;
      }
      for (; minute_ < minute; ++minute_, is_whole_ = true, sums_ = {}) {
        for (size_t i = 0; is_whole_ && i < sums_.size(); ++i)
          readings[capture::kTotalNames.at(i)].push_back(
              {minute_ * 60 * kTicksPerUnit, sums_.at(i)});
      }
      std::ranges::transform(sums_, totals, sums_.begin(), std::plus());
    }
    return readings;
  }

 private:
  std::int64_t minute_ = 0;
  bool is_whole_ = false;
  capture::Totals sums_{};
};

}  // namespace mscred::runtime
