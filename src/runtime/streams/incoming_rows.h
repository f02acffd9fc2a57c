#pragma once

#include "core/refuse.h"
#include "core/text.h"
#include "runtime/history/history_scorer.h"
#include "runtime/storage/stream_store.h"
#include "runtime/streams/stream_feed.h"

namespace mscred::runtime {

inline constexpr size_t kMostRowsFromBatch = 200'000;

/// Throws `InputError` if a request makes too many.
inline void limit_rows(size_t rows) {
  if (rows <= kMostRowsFromBatch) return;
  refuse("with any gaps, the batch makes more than the limit of {}. Send fewer at a time.",
         counted(kMostRowsFromBatch, "row"));
}

/// A batch that is still to be read, as only the stream knows how: a table, or else `series`.
struct IncomingRows {
  ReadOptions flags;  ///< the sender's
  ReadBatch read;
  BatchKey key;
  /// Is told how many rows the batch makes. It may throw, to give the batch up.
  HistoryScorer::RowLimit progress;

  const sources::Signals* series = nullptr;
  /// Is asked for each of them that is new to the stream.
  std::function<bool()> may_add_series;
  /// As in `SeriesBatch`.
  std::optional<std::int64_t> present;
  bool more_follows = false;
};

/// What has come of a batch.
struct Receipt {
  Arrival arrival;
  Admission admission;
  std::vector<RowResult> results;  ///< of the new rows

  Json json() const;
};

}  // namespace mscred::runtime
