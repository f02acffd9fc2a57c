#pragma once

#include "store/model_summary.h"

namespace mscred::cli {

/// The threshold, and how often the held-out rows crossed it.
std::string threshold_text(const Model& model);

/// The smallest faults that it catches, and the signals that it cannot watch. Of a model with more
/// signals than `most_rows`, the table has only the first.
std::string sensitivity_text(const Model& model, size_t most_rows);

}  // namespace mscred::cli
