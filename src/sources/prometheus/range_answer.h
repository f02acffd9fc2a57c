#pragma once

#include "sources/series_batch.h"

namespace mscred::sources {

struct Query {
  std::string name;  ///< of its signals
  std::string expression;
  std::string stream_label;  ///< before the usual ones; may be empty
  std::string stream;        ///< for a series that has none of those
};

/// Adds the series of the answer to a range query, and returns how many there were. Throws
/// `InputError` for any other text.
std::size_t add_range_answer(std::string_view answer, const Query& query, SeriesBatch& batch);

}  // namespace mscred::sources
