#pragma once

#include <filesystem>
#include <variant>

#include "classify/classifier.h"
#include "store/records.h"

namespace mscred {

/// docs/model-file.md describes the format.
constexpr int kClassifierFormatVersion = 1;

/// Replaces the file in one step, or not at all.
void save_classifier(const Classifier& classifier, const std::filesystem::path& path);
/// Both throw `InputError` for a file that is missing, damaged or from a newer program.
Classifier load_classifier(const std::filesystem::path& path);
std::variant<Model, Classifier> load_model_or_classifier(const std::filesystem::path& path);

/// What `info --json` prints.
Json classifier_summary(const Classifier& classifier, const std::filesystem::path& path);

}  // namespace mscred
