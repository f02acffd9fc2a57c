#pragma once

#include <string>
#include <vector>

#include "sensors/fitting/calibration.h"

namespace mscred {

/// Sets a model's tail and alarm rule from its scores on held-out rows. If the model is fused,
/// its unit makes the default threshold 1.
void set_threshold(Model& model, const HeldOutScores& scores);

/// Moves the threshold to where normal rows raise events at this `AlarmRate`.
void set_false_alarms(Model& model, const std::string& rate);

}  // namespace mscred
