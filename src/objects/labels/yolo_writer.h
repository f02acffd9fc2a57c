#pragma once

#include "objects/labels/dataset.h"

namespace mscred::objects {

/// Throws `InputError` unless the folder is absent or empty.
void require_free_folder(const std::filesystem::path& folder);

/// Writes images/, labels/ and data.yaml. The folder appears whole or not at all.
void write_yolo_layout(const Dataset& dataset, const std::filesystem::path& folder);

}  // namespace mscred::objects
