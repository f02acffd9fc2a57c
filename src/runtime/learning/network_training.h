#pragma once

#include "core/stop.h"
#include "kernels/backend.h"
#include "runtime/storage/database.h"

namespace mscred::runtime {

/// The file of a novelty detector for a network's sample. Throws `InputError` if that is too small.
std::string train_network(Database& database, std::int64_t stream,
                          const std::shared_ptr<const Backend>& backend,
                          const std::function<void(double)>& progress, StopRequest stop);

}  // namespace mscred::runtime
