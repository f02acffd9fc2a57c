#pragma once

#include "runtime/storage/incident_store.h"

namespace mscred::runtime {

/// Signal, share, observed and expected.
Json blame_json(const Blame& blame, const Model& model);

/// Who is blamed and why, by name, so that it outlasts the model and the rows. `earlier` is the
/// last one of this event, or null; its broken pairs stand until the peak or the suspects change.
Json diagnose(Sql& sql, const RowSource& source, const LiveEvent& live, const Json& earlier,
              const std::shared_ptr<const Backend>& backend);

/// Whether the peak's row is still stored.
bool can_report(Sql& sql, const RowSource& source, std::int64_t peak);
std::string incident_report(Sql& sql, const RowSource& source, const ReportOrder& order,
                            const std::shared_ptr<const Backend>& backend);

}  // namespace mscred::runtime
