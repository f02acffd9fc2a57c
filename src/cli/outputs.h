#pragma once

#include <filesystem>
#include <vector>

namespace mscred::cli {

/// Fails, before any work is done, if an output cannot be written or would replace an input or
/// another output. Empty paths are skipped.
void check_outputs(const std::vector<std::filesystem::path>& outputs,
                   const std::vector<std::filesystem::path>& inputs);

}  // namespace mscred::cli
