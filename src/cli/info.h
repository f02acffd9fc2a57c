#pragma once

#include <filesystem>

#include "store/records.h"

namespace mscred::cli {

/// What `train --json` and `info --json` print.
Json model_summary(const Model& model, const std::filesystem::path& path);

/// The threshold, and how often the held-out rows crossed it.
std::string threshold_text(const Model& model);

}  // namespace mscred::cli
