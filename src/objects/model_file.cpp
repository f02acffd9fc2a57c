#include "objects/model_file.h"

#include <fmt/ranges.h>

#include "core/refuse.h"
#include "core/text.h"
#include "core/version.h"
#include "objects/labels/annotations.h"
#include "store/network_weights.h"

namespace mscred::objects {
namespace {

template <class Choice>
Choice choice_from(const Json& json, const char* key, std::span<const char* const> names) {
  const auto name = json.at(key).get<std::string>();
  if (!is_listed(names, name))
    refuse("`{}` must be one of {}, and is {}.", key, fmt::join(names, ", "), quote(name));
  return static_cast<Choice>(place_in(names, name));
}

Json epoch_json(const Epoch& epoch) {
  return {{"box_loss", epoch.losses.box},
          {"class_loss", epoch.losses.classes},
          {"distance_loss", epoch.losses.distances},
          {"map50", epoch.map50},
          {"map50_95", epoch.map50_95}};
}

Epoch epoch_from(const Json& json) {
  return {{json.at("box_loss"), json.at("class_loss"), json.at("distance_loss")},
          json.at("map50"),
          json.at("map50_95")};
}

}  // namespace

Json settings_json(const Settings& settings) {
  return {{"variant", kVariantNames.at(static_cast<size_t>(settings.variant))},
          {"size", settings.size},
          {"epochs", settings.epochs},
          {"batch", settings.batch},
          {"learning_rate", settings.learning_rate},
          {"holdout", settings.holdout},
          {"flips", kFlipNames.at(static_cast<size_t>(settings.flips))},
          {"seed", settings.seed},
          {"white", settings.white}};
}

Settings settings_from(const Json& json) {
  const Settings settings{choice_from<Variant>(json, "variant", kVariantNames),
                          json.at("size"),
                          json.at("epochs"),
                          json.at("batch"),
                          json.at("learning_rate"),
                          json.at("holdout"),
                          choice_from<Flips>(json, "flips", kFlipNames),
                          json.at("seed"),
                          json.at("white")};
  settings.validate();
  return settings;
}

Json model_json(const Model& model) {
  return {{"kind", "objects"},
          {"settings", settings_json(model.settings)},
          {"classes", model.classes},
          {"image_side", model.image_side},
          {"whole_side", model.whole_side},
          {"training_images", model.training_images},
          {"validation_images", model.validation_images},
          {"epoch", model.epoch},
          {"history", mapped(model.history, epoch_json)}};
}

TensorFile model_file(const Model& model) {
  TensorFile file(kModelFormat);
  file.put_text("model", json_text(model_json(model)));
  file.put_text("program_version", std::string(program_version()));
  put_weights(file, "", model.architecture().layout(), model.weights);
  return file;
}

Model model_from(const TensorFile& file) {
  Model model;
  try {
    const Json json = Json::parse(file.text("model"));
    model = {settings_from(json.at("settings")),
             json.at("classes"),
             json.at("image_side"),
             json.at("whole_side"),
             json.at("training_images"),
             json.at("validation_images"),
             mapped(json.at("history"), epoch_from),
             json.at("epoch")};
  } catch (const Json::exception& error) {
    file.reject(error.what());
  }
  if (model.classes.empty() || model.classes.size() > kMostClasses || model.image_side == 0 ||
      model.epoch > model.history.size())
    file.reject("its description makes no sense");
  model.weights = get_weights(file, "", model.architecture().layout());
  // No confidence would then reach any threshold, and every image would seem empty.
  if (!std::ranges::all_of(model.weights, [](float weight) { return std::isfinite(weight); }))
    file.reject("some weights are no numbers");
  return model;
}

}  // namespace mscred::objects
