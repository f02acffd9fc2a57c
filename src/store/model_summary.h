#pragma once

#include <filesystem>

#include "store/model_json.h"

namespace mscred {

/// Each member's part in the score.
std::vector<std::pair<std::string_view, double>> member_weights(const Model& model);

/// What `train --json`, `info --json` and the server say of a model.
Json model_summary(const Model& model, const std::filesystem::path& path);

}  // namespace mscred
