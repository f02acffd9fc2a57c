#pragma once

#include "runtime/history/row_source.h"
#include "runtime/storage/database.h"
#include "runtime/storage/stream_store.h"
#include "runtime/storage/version_store.h"

namespace mscred::runtime {

/// Throws `NotFound` if the stream has no such version, and `Conflict` if its file is gone.
/// `known` spares the loading, if it is of that file.
RowSource load_version(Sql& sql, RowSource stream, std::int64_t version,
                       const std::shared_ptr<const Model>& known = {});

/// The version that judged a time, or else `present` if that one's file is gone.
RowSource source_at(Sql& sql, const RowSource& present, std::int64_t time);

/// All that a stream's results follow from: its readings, and which model judges which of them.
class StreamHistory {
 public:
  /// `known` is as for `load_version`.
  StreamHistory(Database& database, std::int64_t stream, const std::shared_ptr<const Model>& known);

  Progress progress;

  std::span<const Period> periods() const { return periods_; }
  /// The place of the one that judges a time.
  size_t period_at(std::int64_t time) const;
  /// Of the last period, or with no model if there is none.
  RowSource present() const;
  RowSource source_of(size_t period) const;

  /// As `Chunks::load`.
  std::vector<Sample> samples(TimeSpan span, size_t enough = kLatest) const;
  /// Those of the chunks that hold any of these times, which are in order.
  std::vector<Sample> samples_at(std::span<const std::int64_t> times) const;
  std::optional<Checkpoint> checkpoint_before(std::int64_t time) const;
  /// The starts of the incidents that someone has accepted, and that a model has learnt.
  std::vector<std::int64_t> accepted_starts() const;

 private:
  Database& database_;
  std::vector<Period> periods_;
  RowSource present_;
};

}  // namespace mscred::runtime
