#pragma once

// The whole public interface. docs/library.md describes it.

#include <filesystem>
#include <variant>

#include "mscred/classifier.h"
#include "mscred/detector.h"
#include "mscred/error.h"

namespace mscred {

/// What `train`, `classify train` or `save` wrote.
std::variant<Detector, Classifier> load(const std::filesystem::path& path);
/// The same from a file's content, as `bytes` gives it.
std::variant<Detector, Classifier> load_bytes(std::string bytes);

std::string version();

/// The note on why the device "auto" last fell back to the CPU, for work that was worth a GPU.
/// Empty before that, and once a GPU works.
std::string cpu_fallback();

}  // namespace mscred
