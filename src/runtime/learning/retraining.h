#pragma once

#include "runtime/learning/training_order.h"
#include "runtime/storage/database.h"

namespace mscred::runtime {

/// Trains on the stream's history, and tries the result against the version in use. It only reads.
/// Throws `InputError` if nothing can be trained. `on_progress` gets a share from 0 to 1.
Candidate train_candidate(Database& database, const TrainingOrder& order,
                          const std::shared_ptr<const Backend>& backend,
                          const std::function<void(double)>& on_progress, StopRequest stop);

}  // namespace mscred::runtime
