#pragma once

#include "sensors/fitting/calibration.h"

namespace mscred {

/// Puts simulated faults into a calibrated model's rows, to find the smallest that it catches.
std::vector<Sensitivity> measure_sensitivity(const Model& model, const TrainingRows& rows,
                                             std::span<const HeldOutRow> held_out,
                                             const std::shared_ptr<const Backend>& backend,
                                             StopRequest stop);

}  // namespace mscred
