#pragma once

#include <memory>
#include <span>

#include "sensors/fitting/training_rows.h"
#include "sensors/model.h"

namespace mscred {

/// If one member holds out every row in turn, all rows calibrate. Otherwise only the last do.
size_t first_calibration_row(const Model& model);

struct HeldOutRow {
  std::vector<Prediction> predictions;  ///< empty for a predictor without symptoms
};

/// What a model made of its held-out rows, before its units.
struct HeldOutScores {
  std::vector<float> statistics;
  std::vector<float> evidence;        ///< the highest of each row; empty if it has none
  std::vector<HeldOutRow> last_rows;  ///< likewise
};

/// Sets the statistics, evidence and bands of a model whose members are fitted. Each stretch is
/// warmed up for, as in scoring.
HeldOutScores calibrate(Model& model, const TrainingRows& rows, std::span<const FitResult> fits,
                        const std::shared_ptr<const Backend>& backend, StopRequest stop);

}  // namespace mscred
