#pragma once

#include <filesystem>

#include "store/records.h"

namespace mscred::cli {

/// What `train --json` and `info --json` print.
Json model_summary(const Model& model, const std::filesystem::path& path);

}  // namespace mscred::cli
