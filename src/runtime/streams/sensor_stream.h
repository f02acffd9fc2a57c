#pragma once

#include "runtime/history/rescoring.h"
#include "runtime/learning/training_order.h"
#include "runtime/storage/job_store.h"
#include "runtime/streams/incoming_rows.h"
#include "runtime/streams/stream.h"
#include "runtime/streams/stream_snapshot.h"

namespace mscred::runtime {

/// One machine's feed. It keeps every reading, and its results follow from those and from which
/// model was in use when. Each change is one transaction; if that fails, all is loaded again from
/// the database, so that a refused batch leaves no trace.
class SensorStream final : public Stream {
 public:
  SensorStream(std::string name, StreamTools tools);

  std::shared_ptr<const StreamSnapshot> snapshot() const;
  /// It has all that was committed before the call, and waits for that if need be.
  std::shared_ptr<const StreamSnapshot> settled_snapshot();

  /// Returns once all is committed.
  Receipt add_rows(const IncomingRows& incoming);
  /// One slice of a rescoring that was too long for its batch to wait for.
  void go_on_rescoring();
  /// Spares the next start from scoring the last rows again.
  void save() override;

  /// Puts a stored version in use. Throws `NotFound` or `Conflict`.
  void promote(std::int64_t version, const std::string& who);
  TrainingOrder training_order();
  /// Stores the candidate, and puts it in use if it has earned that. If the stream has changed in a
  /// way that the candidate should have known of, the job runs again.
  void finish_training(const Job& job, const TrainingOrder& order, const Candidate& candidate);
  void fail_training(const Job& job, const TrainingOrder& order, const std::string& error);

  /// Deletes the readings from a chart's time on, and goes on from those that are left. The
  /// incidents are closed, and kept.
  void forget(double from);
  /// Likewise for all, with its versions. Throws `Conflict` while the folder has its model.
  void remove();
  /// Deletes a piece of what is older than the retention, and returns whether there was one.
  bool expire(std::int64_t retention_days);
  /// Likewise, to make room: it thins the older readings, and at last deletes the oldest. Returns
  /// the bytes that it has freed.
  std::int64_t thin();

 private:
  const RowSource& source() const override { return now_.source; }
  void write(const std::function<void(Sql&)>& work) override;
  bool follow(const ModelFolder::Entry& entry) override;
  void tend(const Preferences& preferences) override;
  double longest_usual_gap_seconds() const override;
  std::optional<std::int64_t> newest() override;

  Progress& progress() { return history_->progress; }
  void load_history(const std::shared_ptr<const Model>& known = {});
  void load();
  void unload();
  void show();

  void check_rows(const SampleBatch& batch, const IncomingRows& incoming) const;
  /// Both times are from before the batch. Returns the results of the new rows.
  std::vector<RowResult> take(const Admission& admission, TimeKind kind,
                              std::optional<std::int64_t> newest,
                              std::optional<std::int64_t> stored_until,
                              const IncomingRows& incoming);
  /// The time from which the stored results no longer hold, if there is one.
  std::optional<std::int64_t> first_changed(std::span<const Sample> fresh);
  bool is_quick_to_rescore(std::int64_t from) const;
  /// Scores the stored and the fresh readings up to a time.
  Scored score_until(std::int64_t time, std::optional<std::int64_t> stored_until,
                     std::span<const Sample> fresh, const HistoryScorer::RowLimit& limit);
  void store_scored(Sql& sql, Scored& scored);
  void store_progress(Sql& sql, IncidentBook& book);
  void save_checkpoint();
  void note_new_row(const RowResult& result);
  void load_recent_rows(Sql& sql);
  void publish(std::span<const RowResult> results) const;

  // These return the results after `new_after`. `past` is as for `IncidentBook::record`.
  std::vector<RowResult> rescore(std::int64_t new_after, std::int64_t past);
  std::vector<RowResult> rescore_next_slice(std::int64_t new_after, std::int64_t past);
  std::vector<RowResult> rescore_slice(Rescoring& rescoring, std::int64_t until,
                                       std::int64_t new_after, std::int64_t past);
  /// `present` is a time that the feed is known to reach.
  std::int64_t past_before(std::optional<std::int64_t> newest,
                           std::optional<std::int64_t> present = {}) const;

  void end_silence(IncidentBook& book, std::int64_t time);
  void watch_values(Sql& sql, IncidentBook& book);
  void watch_sensors(Sql& sql, IncidentBook& book);

  void take_file(const ModelFolder::Entry& entry);
  void drop_file(bool is_for_records);
  /// `work` returns the period that begins now, if any does.
  void change_model(const std::shared_ptr<const Model>& model,
                    const std::function<std::optional<Period>(Sql&, IncidentBook&)>& work);
  void schedule_training(const Preferences& preferences);
  void measure_age();
  void plan_training(Sql& sql, const TrainingOrder& order, bool has_failed);

  void delete_from(std::int64_t time, const std::string& reason);
  /// Returns the bytes that it has freed.
  std::int64_t delete_until(std::int64_t time);

  StreamSnapshot now_;
  // All are null until they are needed, and after a failure.
  std::unique_ptr<StreamHistory> history_;
  std::unique_ptr<StreamFeed> feed_;
  std::unique_ptr<HistoryScorer> scorer_;
  std::unique_ptr<Rescoring> rescoring_;

  std::int64_t silence_seconds_ = 0;
  std::optional<std::int64_t> last_sound_;  ///< the time of the last row that had values
  bool has_dead_sensors_ = false;
  bool awaits_history_ = false;  ///< A source is fetching it, so it is too soon to train.
  bool has_file_ = false;
  bool has_been_loaded_ = false;
  bool has_new_checkpoints_ = false;
  std::optional<std::int64_t> aged_at_;  ///< the head when the age was measured
  std::uint64_t changes_ = 0;            ///< as in `TrainingOrder`

  mutable std::mutex showing_;
  std::shared_ptr<const StreamSnapshot> shown_;
};

}  // namespace mscred::runtime
