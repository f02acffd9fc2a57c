#pragma once

#include <stop_token>

#include "runtime/streams/streams.h"

namespace mscred::runtime {

/// Runs the job that is first in the queue, or ends it once it has made its version. Returns
/// whether there was one. A job that a stop or a crash cuts short runs again. One thread calls it.
bool run_next_job(Database& database, Streams& streams,
                  const std::shared_ptr<const Backend>& backend, const std::stop_token& stop);

}  // namespace mscred::runtime
