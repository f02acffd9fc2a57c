#pragma once

#include <nlohmann/json_fwd.hpp>

#include "detect/explainer.h"
#include "report/report.h"

namespace mscred {

/// An event's traces and heat maps, whose size is bounded whatever its length and the number of
/// signals. `Detail` in page/event_view.js describes the fields.
nlohmann::json event_detail(const ReportSubject& subject, const Event& event,
                            const Explanation& at_peak);

}  // namespace mscred
