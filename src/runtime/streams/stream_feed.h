#pragma once

#include <unordered_map>

#include "data/feed/feed_head.h"
#include "data/feed/feed_numbers.h"
#include "data/feed/signal_lags.h"
#include "runtime/history/stream_history.h"
#include "sources/series_batch.h"

namespace mscred::runtime {

/// A stream takes no new series beyond so many signals. Labels that keep changing would fill it.
inline constexpr size_t kMostSeriesInStream = 2000;

using ReadBatch = std::function<SampleBatch(const ReadOptions&)>;

/// A batch that has been read. Its inputs are the stream's signals.
struct Arrival {
  SampleBatch batch;
  std::vector<StoredSignal> signals;  ///< all the stream's, if the batch changes any; else none
  size_t left_out = 0;                ///< new series beyond the limits
};

/// What a batch adds to a stream. The counts are of its lines.
struct Admission {
  std::vector<Sample> fresh;  ///< the readings that are new, as a set
  size_t accepted = 0;
  size_t duplicates = 0;
  size_t backlog = 0;  ///< accepted, and older than the head
  size_t future = 0;
  size_t conflicts = 0;
  /// Of those that change no result: conflicts, and those that are too old.
  std::vector<std::int64_t> late_times;
  std::vector<std::int64_t> waiting_times;
  std::vector<std::string> notes;
  bool has_new_signals = false;
};

/// What a stream knows of its sender: its signals, how it writes, and how far each has come.
class StreamFeed {
 public:
  /// The history must outlive it.
  StreamFeed(Database& database, const StreamHistory& history);

  /// Throws `InputError`, and then has changed nothing that is stored.
  Arrival read(const ReadOptions& flags, const ReadBatch& read_batch);
  /// None may be empty.
  Arrival read(const sources::Signals& series, const std::function<bool()>& may_add_series);
  /// Whether dates follow a few rows with times such as 0, which a device sends as it starts.
  bool has_clock_been_set(const SampleBatch& batch) const;
  /// Throws `InputError` for a batch that would do the stream harm.
  void require_fit(const SampleBatch& batch) const;
  /// The caller must store what is fresh, or else drop this feed.
  Admission admit(Arrival& arrival);
  /// If there is anything worth keeping.
  void save(Sql& sql);

  const std::vector<StoredSignal>& signals() const { return signals_; }
  const FeedHead& times() const { return times_; }
  const SignalLags& lags() const { return lags_; }
  /// The zone, and the long and quality columns.
  const Alignment& form() const { return form_; }

  /// The time up to which the model's signals have all come, or are overdue.
  std::int64_t complete_until() const;
  /// In seconds: after so long a silence, the rest is not worth waiting for.
  double longest_wait() const;
  /// Whether it is about a sensor that is not dead, but only as late as ever.
  bool is_mere_lag(const LiveEvent& live, const RowSource& source) const;

 private:
  void restore(const Json& stored);
  SampleBatch read_as_known(const ReadOptions& flags, const ReadBatch& read_batch,
                            bool with_others);
  Arrival with_places(SampleBatch batch) const;
  void drop_future(SampleBatch& batch, Admission& admission) const;
  void count_lines(const SampleBatch& batch, std::span<const Sample> conflicting,
                   std::optional<std::int64_t> head, Admission& admission) const;
  bool is_future(std::int64_t time, TimeKind kind) const;
  FeedHead::Pace pace() const;
  double patience() const;

  const StreamHistory& history_;
  std::vector<StoredSignal> signals_;
  std::map<std::string, std::string> units_;        ///< by name
  std::unordered_map<std::string, size_t> places_;  ///< likewise, once series have come
  FeedHead times_;
  SignalLags lags_;
  FeedNumbers numbers_;
  Alignment form_;
  bool comes_in_parts_ = false;  ///< The last batch had only some of the signals.
  bool signals_changed_ = false;
  size_t unsaved_times_ = 0;
};

}  // namespace mscred::runtime
