#pragma once

#include <memory>
#include <span>

#include "core/stop.h"
#include "detect/model.h"

namespace mscred {

/// The frames that the network's last `rebuild` aimed at, laid out as its `rebuilt()`.
std::vector<float> observed_frames(const Engine& engine, const MscredNetwork& network);

/// Sets the calibration of a model that has its scaler and weights. `scaled` is the training
/// rows: the usual residuals come from those that were fitted, and the thresholds from the rest.
void calibrate(Model& model, std::span<const float> scaled,
               const std::shared_ptr<const Backend>& backend, StopRequest stop);

}  // namespace mscred
