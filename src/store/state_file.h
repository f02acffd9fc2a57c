#pragma once

#include <filesystem>
#include <string>

#include "sensors/scoring/monitor.h"

namespace mscred {

/// docs/model-file.md describes the format.
constexpr int kStateFormatVersion = 1;

/// All that a monitor of this model remembers.
std::string state_bytes(Monitor& monitor, const Model& model);

/// Both take a new monitor, and throw `InputError` for a state that is damaged or too new. They
/// return false for the state of another model: the monitor then knows only how far the feed came.
bool restore_state(Monitor& monitor, const Model& model, std::string bytes);
bool load_state(Monitor& monitor, const Model& model, const std::filesystem::path& path);
/// The checksum of the model that it is of. It throws as they do.
std::string model_of_state(std::string bytes);

}  // namespace mscred
