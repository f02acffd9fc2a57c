#pragma once

// A stream's stored readings as series: to train on, and to try models on.

#include "runtime/learning/training_order.h"
#include "runtime/learning/training_settings.h"
#include "runtime/storage/database.h"
#include "runtime/storage/incident_store.h"

namespace mscred::runtime {

struct TrainingHistory {
  Series series;
  std::vector<std::string> vanished;  ///< signals of the version in use that it leaves out
};

/// All of it, or of a long one the latest rows and stretches from all over the rest. It has the
/// signals that still give readings, or that an open incident needs.
TrainingHistory load_training_history(Database& database, const TrainingOrder& order,
                                      const TrainingSettings& settings,
                                      std::span<const Anomaly> anomalies, StopRequest stop);

/// As the model reads them. It may have no rows.
Series load_series(Database& database, const RowSource& stream, const Model& model, TimeSpan span);

/// The rows of a series that lie in a span.
std::ranges::iota_view<size_t, size_t> rows_in(const Series& series, TimeSpan span);
/// Those of them that are `running`.
std::vector<size_t> running_rows(const Series& series, TimeSpan span);
/// Adds to its values in the span, if the series has that signal.
void shift_signal(Series& series, TimeSpan span, const std::string& name, double offset);

}  // namespace mscred::runtime
