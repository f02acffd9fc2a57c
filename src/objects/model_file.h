#pragma once

#include "formats/json/json.h"
#include "objects/model.h"
#include "store/tensor_file.h"

namespace mscred::objects {

inline constexpr FileFormat kModelFormat{.kind = "objects", .noun = "object detector"};

TensorFile model_file(const Model& model);
/// All throw `InputError`.
Model model_from(const TensorFile& file);
inline Model load_model(const std::filesystem::path& path) {
  return model_from(TensorFile::read(path, kModelFormat));
}
Settings settings_from(const Json& json);

/// Nothing if the bytes are of another kind. `source` names them in messages.
inline std::optional<Model> model_in(const std::string& bytes, const std::string& source) {
  if (TensorFile::kind_of(bytes) != kModelFormat.kind) return std::nullopt;
  return model_from(TensorFile::from_bytes(bytes, source, kModelFormat));
}

Json settings_json(const Settings& settings);
/// All but the weights.
Json model_json(const Model& model);

}  // namespace mscred::objects
