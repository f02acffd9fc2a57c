#pragma once

#include <limits>

#include "mscred/detector.h"
#include "sensors/scoring/monitor.h"

namespace mscred {

/// Fills the rows of `Scores`.
struct ScoreSheet {
  size_t signals = 0;
  bool contributions = false;
  bool readings = false;
  bool expected = false;
  Scores scores;

  /// Spares the tables from doubling their memory as they grow.
  void reserve(size_t rows) {
    scores.contributions.reserve(contributions ? rows * signals : 0);
    scores.readings.reserve(readings ? rows * signals : 0);
    for (auto* const table : {&scores.expected, &scores.low, &scores.high})
      table->reserve(expected ? rows * signals : 0);
  }

  /// With the rest of an outage that it begins.
  void add(const Series& series, size_t row, const RowScore& score) {
    add(series.times.tick(row), score, series.slice(row, 1));
    if (score.status != Status::no_data) return;
    for (const std::int64_t time : series.rest_of_outage(row)) add(time, score, {});
  }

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

inline Scores::Event public_event(const LiveEvent& live, const std::vector<std::string>& names) {
  const Event& event = live.event;
  const Blame* const first = event.first_mover();
  Scores::Event shown{.start = live.start,
                      .end = live.end,
                      .peak_time = live.peak,
                      .peak_score = event.peak_score,
                      .severity = event.severity,
                      .first_mover = first != nullptr ? names[first->signal] : "",
                      .summary = event.summary(names),
                      .kind = event.kind,
                      .open = live.open};
  for (const Blame& blame : event.blame)
    shown.causes.push_back({names[blame.signal], blame.share, blame.observed, blame.expected});
  return shown;
}

}  // namespace mscred
