#pragma once

#include "kernels/timed_backend.h"
#include "models/mscred_shape.h"
#include "sensors/settings.h"

namespace mscred {

/// Consecutive windows in a batch, as in the PyTorch reference.
inline constexpr size_t kBenchmarkBatch = 16;

struct TimedBatch {
  double seconds = 0;
  std::vector<TimedStep> steps;
};

/// Each gives the fastest of `repeats` batches of random rows, with their signature matrices.
TimedBatch time_scoring(const MscredShape& shape, size_t repeats,
                        const std::shared_ptr<const TimedBackend>& backend);
TimedBatch time_training(const MscredShape& shape, size_t repeats,
                         const std::shared_ptr<const TimedBackend>& backend);

/// In seconds, from a row's readings to its score and events.
struct RowCosts {
  std::vector<double> live;  ///< of each row, when they come one by one
  double in_file = 0;        ///< the mean, when they come at once
};

/// For a model with these settings that was briefly trained on synthetic rows.
RowCosts time_rows(size_t signals, Settings settings,
                   const std::shared_ptr<const Backend>& backend);

}  // namespace mscred
