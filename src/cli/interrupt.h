#pragma once

#include "core/stop.h"

namespace mscred::cli {

/// From now on Ctrl-C, SIGTERM and a hang-up ask the work to stop, so that it can tidy up.
StopRequest catch_interrupts();

/// After that, SIGHUP only raises this flag.
std::atomic<bool>& catch_hang_ups();

}  // namespace mscred::cli
