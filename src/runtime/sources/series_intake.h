#pragma once

#include "runtime/streams/streams.h"

namespace mscred::runtime {

/// What has come of a batch of series.
struct IntakeTally {
  std::int64_t readings = 0;  ///< that the streams took, also if they had them already
  std::int64_t skipped = 0;   ///< messages and series that can never be stored
  std::string fault;          ///< of the first of those
  std::optional<std::int64_t> newest;
  bool is_full = false;  ///< A limit has kept a new stream or series out.
};

/// Hands each stream its series, which may make it. One that refuses them holds up no other. If
/// sending the batch again may help, it throws, once all have been tried.
IntakeTally store_series(Streams& streams, Database& database, const sources::SeriesBatch& batch);

}  // namespace mscred::runtime
