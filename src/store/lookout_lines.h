#pragma once

#include <string>

#include "detect/scoring/scorer.h"

namespace mscred {

/// A row's result as Lookout for Equipment wrote it: one line of JSON, or nothing for a row that is
/// neither scored nor off. `anomaly_score` lies between 0 and 1, and is 0.5 at the threshold.
std::string lookout_line(const Model& model, const Timeline& times, const RowScore& score);

}  // namespace mscred
