#pragma once

#include "runtime/history/stream_history.h"
#include "runtime/incidents/incidents.h"
#include "runtime/storage/row_store.h"

namespace mscred::runtime {

/// What has come of a stretch of readings.
struct Scored {
  TimeSpan span;
  std::vector<ScoredRow> rows;
  std::vector<StreamEvent> events;  ///< each once, as it stood last
  std::vector<Checkpoint> checkpoints;
};

/// Scores a stream's readings in order, each by the model that was in use at its time. Its results
/// follow from the history alone, wherever it starts and however the readings are divided.
class HistoryScorer {
 public:
  /// Is told how many rows there are so far. It may throw, and the scorer is then of no more use.
  using RowLimit = std::function<void(size_t)>;

  /// Starts from the last state that is known before a time. The history must outlive it.
  HistoryScorer(const StreamHistory& history, std::shared_ptr<const Backend> backend,
                std::int64_t time);

  /// It has had all readings up to this time.
  std::int64_t position() const { return position_; }
  const RowSource& source() const { return source_; }
  /// Null while the stream is learning.
  const Monitor* monitor() const { return monitor_.get(); }
  std::vector<StreamEvent> open_events() const;

  /// `samples` are the next of the history.
  void add(std::span<const Sample> samples, Scored& scored, const RowLimit& limit = {});
  /// Moves on to the periods that begin by this time.
  void reach(std::int64_t time, Scored& scored);
  /// Unless nothing has changed since the last one.
  void add_checkpoint(Scored& scored);

 private:
  bool restore(const Checkpoint& checkpoint);
  /// Takes the period's model, warmed up on the readings up to the position.
  void enter(size_t period);
  void hand_over(Scored& scored);
  void score(std::span<const Sample> samples, Scored& scored, const RowLimit& limit);
  void take_events(Scored& scored);

  const StreamHistory& history_;
  std::shared_ptr<const Backend> backend_;
  size_t period_ = 0;
  RowSource source_;
  std::unique_ptr<Monitor> monitor_;
  std::int64_t position_ = kEarliest;
  size_t unsaved_rows_ = 0;
};

}  // namespace mscred::runtime
