#pragma once

#include "runtime/storage/incident_store.h"

namespace mscred::runtime {

/// From before each incident's fault began to after it was over; one for each. `head` ends those
/// that are open.
std::vector<TimeSpan> fault_spans(std::span<const Anomaly> anomalies, const RowSource& source,
                                  std::int64_t head);
std::vector<TimeSpan> maintenance_spans(Sql& sql, std::int64_t stream, std::int64_t head);

/// Both, for `train --exclude`, but for the incidents that are false or accepted.
std::string exclusions_csv(Sql& sql, const RowSource& source, std::int64_t head);

}  // namespace mscred::runtime
