#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "data/read_options.h"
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
};

/// Adds to a user's flags what the model knows about reading its rows.
ReadOptions reading_for(const Model& model, ReadOptions flags);

/// How every front end gets a series to score. `read` is given those options, and the series' notes
/// gain what the user should know about scoring it.
Series read_for(const Model& model, const ReadOptions& flags,
                const std::function<Series(const ReadOptions&)>& read);

/// Scores a series with the model's signals part by part, and keeps nothing for each row.
class PartwiseDetection {
 public:
  /// The model must outlive it.
  PartwiseDetection(const Model& model, const std::shared_ptr<const Backend>& backend,
                    size_t stride);

  void add(const Series& part, const Scorer::Sink& each_row);
  /// It has no `scores` or `members`.
  Detection finish();

 private:
  void remember(const RowScore& score);
  void explain_ended_events();

  const Model& model_;
  Scorer scorer_;
  std::unique_ptr<EventTracker> tracker_;
  Series no_rows_;
  Explainer explainer_;
  Detection detection_;
  std::vector<float> scaled_;            ///< the last block's rows, and some before
  std::map<size_t, size_t> alarm_ends_;  ///< where each of its rows that is in alarm ends there
  std::map<size_t, std::vector<float>> peaks_;  ///< the rows up to each open event's
};

/// The same for a whole series, with its scores.
Detection detect(const Model& model, const Series& series,
                 const std::shared_ptr<const Backend>& backend, size_t stride,
                 const Scorer::Sink& each_row);

}  // namespace mscred
