#pragma once

#include "store/model_summary.h"

namespace mscred::cli {

/// The threshold, and how often the held-out rows crossed it.
std::string threshold_text(const Model& model);

}  // namespace mscred::cli
