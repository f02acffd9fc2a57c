#pragma once

#include "formats/json/json.h"
#include "objects/model.h"
#include "store/tensor_file.h"

namespace mscred::objects {

inline constexpr FileFormat kModelFormat{"objects", 1};

TensorFile model_file(const Model& model);
/// All throw `InputError`.
Model model_from(const TensorFile& file);
inline Model load_model(const std::filesystem::path& path) {
  return model_from(TensorFile::read(path, kModelFormat));
}
Settings settings_from(const Json& json);

/// Whether it is a sound file of this kind.
bool is_model_file(const std::filesystem::path& path);

Json settings_json(const Settings& settings);
/// All but the weights.
Json model_json(const Model& model);

}  // namespace mscred::objects
