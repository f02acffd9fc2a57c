#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "data/feed/feed_numbers.h"
#include "data/feed/intake.h"
#include "data/feed/leap_filter.h"
#include "data/feed/reorder_window.h"
#include "sensors/events/event_tracker.h"
#include "sensors/scoring/drift.h"

namespace mscred {

struct LiveRow {
  std::int64_t time = 0;
  std::span<const double> values;
  RowState state = RowState::running;
  const RowScore& score;
};

/// An event with the times of its rows. Its start tells it from all others.
struct LiveEvent {
  Event event;
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::int64_t peak = 0;
  bool open = false;
};

/// The signals with the most blame for a row, in order; none if it has no score.
std::vector<Blame> leading_blame(const RowScore& score, size_t count);

/// For each signal. A running total has none: the model knows only how fast it rises.
std::vector<std::optional<FeedNumbers::Range>> normal_ranges(const Model& model);

/// Follows one feed with one model, through the same aligner, scorer and tracker as `detect`.
class Monitor {
 public:
  using Sink = std::function<void(const LiveRow&)>;

  /// The model must outlive it. `push` puts samples in order within `reorder_steps`.
  Monitor(const Model& model, std::shared_ptr<const Backend> backend, size_t reorder_steps = 0);
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;

  /// The model's, to read this feed's next batch with. `strict` is as in `FeedContext`.
  ReadOptions read_options(ReadOptions flags, bool strict);

  /// Throws `InputError` for a batch that would do this feed harm, and changes nothing.
  void require_fit(const SampleBatch& batch) const;
  /// Takes the samples out of the batch, and reports each row that they close. If this throws, the
  /// monitor is of no more use.
  Delivery push(SampleBatch& batch, const Sink& sink);
  /// For a line that may be cut short. It is used only if the feed goes on after it, and does not
  /// bring it again.
  Delivery push_unfinished(SampleBatch batch, const Sink& sink);
  /// In place of `push`, for whole samples that are in order and whose times are trusted.
  void add(SampleBatch batch, const Sink& sink);
  /// Whether it has changed in a way that gave no row.
  bool must_serialize() const {
    return reorder_.changed() || leaps_.changed() || numbers_.changed();
  }
  /// Reports the rows that still wait, for readings or for their time to be confirmed.
  void close_step(const Sink& sink);
  /// Likewise, at the end of the feed.
  void finish(const Sink& sink);
  /// The events that have ended or had an alarm since the last call, the ended ones first.
  std::vector<LiveEvent> take_events();
  /// Once the events are taken.
  std::vector<LiveEvent> open_events() const;
  /// Likewise. Drops each open event, unless `start_for` gives it a time to have begun at.
  void carry_events(const std::function<std::optional<std::int64_t>(const Event&)>& start_for);

  /// Goes on after the last row of another model's monitor.
  void resume(TimeKind kind, std::int64_t last_row);
  /// Once the events are taken.
  void serialize(StateArchive& archive);

  const Intake& intake() const { return intake_; }
  const Drift& drift() const { return drift_; }
  const RowScore& last_score() const { return scorer_->last(); }

 private:
  void restart_scorer();
  void go_back(std::int64_t time);
  /// Moves those of `delivery.taken` that are late.
  void align_and_score(TimeKind kind, Delivery& delivery, const Sink& sink);
  void serialize_feed(StateArchive& archive);
  void score_waiting_rows();
  LiveEvent with_times(const Event& event, bool open) const;

  const Model& model_;
  std::shared_ptr<const Backend> backend_;
  FeedNumbers numbers_;
  std::vector<Sample> unfinished_;
  ReorderWindow reorder_;
  LeapFilter leaps_;
  Intake intake_;
  std::unique_ptr<Scorer> scorer_;
  std::unique_ptr<EventTracker> tracker_;
  Drift drift_;

  const Sink* sink_ = nullptr;  ///< during a push
  Series waiting_;              ///< rows that are aligned, but not scored yet
  std::optional<std::int64_t> last_row_;
  size_t reported_rows_ = 0;
  size_t rows_to_hide_ = 0;  ///< They were reported on a grid that has since been given up.
  bool new_alarm_ = false;
  std::map<size_t, std::int64_t> alarm_times_;  ///< by row, for the events that are not yet taken
};

}  // namespace mscred
