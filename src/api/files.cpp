#include "api/parts.h"
#include "core/path_name.h"
#include "core/text.h"
#include "core/version.h"
#include "store/classifier_file.h"
#include "store/model_file.h"

namespace mscred {

std::variant<Detector, Classifier> open_model(std::string bytes, const std::string& source) {
  auto loaded = model_or_classifier_from(bytes, source);
  if (auto* const model = std::get_if<Model>(&loaded))
    return Detector(
        std::make_shared<Detector::Parts>(Detector::Parts{std::move(*model), std::move(bytes)}));
  return Classifier(std::make_shared<Classifier::Parts>(
      Classifier::Parts{std::get<ClassifierModel>(std::move(loaded)), std::move(bytes)}));
}

std::variant<Detector, Classifier> load(const std::filesystem::path& path) {
  return open_model(read_model_bytes(path), printable(path_name(path)));
}

std::variant<Detector, Classifier> load_bytes(std::string bytes) {
  return open_model(std::move(bytes), "in memory");
}

std::string version() {
  return std::string(program_version());
}

}  // namespace mscred
