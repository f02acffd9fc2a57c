#pragma once

#include <limits>

#include "mscred/detector.h"
#include "sensors/scoring/scorer.h"

namespace mscred {

/// Fills the rows of `Scores`.
struct ScoreSheet {
  size_t signals = 0;
  bool contributions = false;
  bool readings = false;
  bool expected = false;
  Scores scores;

  /// `values` is empty for a row that had no readings.
  void add(std::int64_t time, const RowScore& row, std::span<const double> values) {
    constexpr float kNone = std::numeric_limits<float>::quiet_NaN();
    const bool scored = row.status == Status::ok;
    scores.times.push_back(time);
    scores.scores.push_back(scored ? row.score : kNone);
    scores.alarms.push_back(row.alarm ? 1 : 0);
    scores.statuses.push_back(row.status);
    for (size_t i = 0; contributions && i < signals; ++i)
      scores.contributions.push_back(scored ? row.contributions[i] : kNone);
    for (size_t i = 0; readings && i < signals; ++i)
      scores.readings.push_back(values.empty() ? kNone : values[i]);
    for (size_t i = 0; expected && i < signals; ++i) {
      scores.expected.push_back(scored ? row.expected[i] : kNone);
      scores.low.push_back(scored ? row.low[i] : kNone);
      scores.high.push_back(scored ? row.high[i] : kNone);
    }
  }
};

}  // namespace mscred
