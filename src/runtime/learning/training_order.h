#pragma once

#include "runtime/history/row_source.h"
#include "runtime/storage/version_store.h"

namespace mscred::runtime {

/// A stream as it stood when a job began.
struct TrainingOrder {
  std::string name;
  RowSource source;  ///< with the version in use
  std::int64_t until = 0;
  std::int64_t age = 0;       ///< in seconds
  double usual_gap = 0;       ///< in ticks
  Alignment form;             ///< how its sender writes: the zone, and the long and quality columns
  std::uint64_t changes = 0;  ///< of its model and its history, but for new readings
  size_t signals = 0;

  /// Between two rows, in ticks.
  double step() const {
    return source.has_steps() ? static_cast<double>(source.step()) : std::max(usual_gap, 1.0);
  }
  /// Without dates, a day is 1,440 rows.
  double day() const { return has_dates(source.kind) ? kTicksPerDay : 1440 * step(); }
  std::int64_t days_back(double days) const {
    return static_cast<std::int64_t>(std::max(static_cast<double>(until) - days * day(), -9e18));
  }
};

/// A model that a job has trained, and whether it is to be used.
struct Candidate {
  std::string bytes;
  std::shared_ptr<const Model> model;
  Version version;
  std::map<std::int64_t, Json> lessons;  ///< by incident, for those that it has learnt as normal
  std::int64_t last_incident = 0;        ///< Later ones were not known to it.
  std::int64_t learnt_until = 0;
};

}  // namespace mscred::runtime
