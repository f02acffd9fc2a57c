#pragma once

// Stored results beside their values, which are aligned again from the readings.

#include "runtime/history/row_source.h"
#include "runtime/storage/row_store.h"

namespace mscred::runtime {

struct RowQuery {
  std::vector<size_t> places;  ///< of the signals whose values it wants
  double from = 0;             ///< Both are a chart's times.
  double to = 0;
  size_t limit = 0;
};

/// The last rows that fit, the oldest first. `name` is the stream's.
Json charted_rows(Sql& sql, const RowSource& source, const std::string& name,
                  const RowQuery& query);

struct StoredSeries {
  Series series;
  std::vector<float> scores;  ///< NaN where there is none
  size_t alarms = 0;
  std::vector<Expectation> expected;  ///< [rows, signals]

  /// The row at that time, or else the next; the last if there is none.
  size_t row_of(std::int64_t time) const;
};

/// The last `count` rows up to a time, with the signals of the source's model.
StoredSeries stored_series(Sql& sql, const RowSource& source, std::int64_t until, size_t count);

/// The readings of the span as `train` reads them, or none if that takes more than `most_bytes`.
std::optional<std::string> readings_csv(Sql& sql, std::int64_t stream, TimeKind kind, TimeSpan span,
                                        size_t most_bytes);

}  // namespace mscred::runtime
