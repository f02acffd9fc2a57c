#pragma once

// How far the signals are from what was expected, in their own units.

#include <nlohmann/json_fwd.hpp>

#include "report/report.h"

namespace mscred {

/// `Health` in page/signal_health.js; null if the model has no bands.
nlohmann::json health_data(const ReportSubject& subject);

/// `Course` in page/findings.js, of the most blamed signal; null unless the event is a lasting one.
nlohmann::json event_course(const ReportSubject& subject, const Event& event);

}  // namespace mscred
