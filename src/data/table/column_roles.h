#pragma once

// What a column's name says about its job.

#include <string_view>

namespace mscred {

/// "tag", "Sensor ID", "_field": it may name a reading's signal.
bool names_series(std::string_view name);
/// "value", "_value", "Reading": it says nothing about what was measured.
bool names_value(std::string_view name);
bool names_unit(std::string_view name);
/// "Quality", "Validation status", "Comment": it describes a reading.
bool names_remark(std::string_view name);
/// "RECORD", "index", "LoggerID", "batch_id", but not "Humid".
bool names_id(std::string_view name);
/// "anomaly", "label".
bool names_label(std::string_view name);

}  // namespace mscred
