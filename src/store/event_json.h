#pragma once

#include "detect/event.h"
#include "store/records.h"

namespace mscred {

Json event_json(const Series& series, const Event& event);

}  // namespace mscred
