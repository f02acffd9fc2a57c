#pragma once

#include <filesystem>
#include <variant>

#include "records/classifier_model.h"
#include "store/model_json.h"

namespace mscred {

/// Replaces the file in one step, or not at all.
void save_classifier(const ClassifierModel& classifier, const std::filesystem::path& path);
/// Both throw `InputError` for a file that is missing, damaged or from a newer program.
ClassifierModel load_classifier(const std::filesystem::path& path);
std::variant<Model, ClassifierModel> load_model_or_classifier(const std::filesystem::path& path);

// The same in memory. `source` names the bytes in messages.
std::string classifier_bytes(const ClassifierModel& classifier);
ClassifierModel classifier_from(std::string bytes, const std::string& source);
std::variant<Model, ClassifierModel> model_or_classifier_from(const std::string& bytes,
                                                              const std::string& source);

Json settings_json(const ClassifierSettings& settings);
/// Throws `InputError` for settings that training would refuse.
ClassifierSettings classifier_settings_from(const Json& json);

/// What `info --json` prints.
Json classifier_summary(const ClassifierModel& classifier, const std::filesystem::path& path);

}  // namespace mscred
