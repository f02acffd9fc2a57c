#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "data/long_table.h"
#include "sensors/events/event_tracker.h"
#include "sensors/events/explainer.h"
#include "sensors/scoring/scorer.h"

namespace mscred {

struct MemberScores {
  std::string name;
  /// One per row, NaN where there is none; 1 is the top of the member's normal range.
  std::vector<float> scores;
};

/// The outcome for a whole series.
struct Detection {
  std::vector<float> scores;  ///< one per row; NaN where there is none
  size_t scored_rows = 0;
  size_t alarm_rows = 0;
  std::vector<Event> events;          ///< in order of their starts
  std::vector<MemberScores> members;  ///< if the model has several
  size_t rows = 0;
  std::int64_t concern = 0;  ///< the sum of `concern_of`

  /// From 0 to 100; NaN if no row was scored.
  double health() const;
};

/// What a row takes from a machine's health, from 0 to 100. It rises well before a slow fault
/// alarms.
std::int64_t concern_of(const RowScore& score, double threshold);

/// Adds to a user's flags what the model knows about reading its rows.
ReadOptions reading_for(const Model& model, ReadOptions flags);

/// How every front end gets a series to score. `read` is given those options, and the series' notes
/// gain what the user should know about scoring it.
Series read_for(const Model& model, const ReadOptions& flags,
                const std::function<Series(const ReadOptions&)>& read);

/// Scores a series with the model's signals.
Detection detect(const Model& model, const Series& series,
                 const std::shared_ptr<const Backend>& backend, size_t stride,
                 const Scorer::Sink& each_row);

/// Gets a row's score, with the part that holds the row and its place there.
using PartSink = std::function<void(const Series& part, size_t row, const RowScore& score)>;

/// The same part by part, so it has no `scores` or `members`. The outline's notes gain those that
/// `read_for` adds.
Detection detect(const Model& model, LongTable& table,
                 const std::shared_ptr<const Backend>& backend, size_t stride,
                 const PartSink& each_row);

}  // namespace mscred
