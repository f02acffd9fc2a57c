#include "store/model_summary.h"

#include "core/path_name.h"
#include "store/model_file.h"

namespace mscred {
namespace {

Json sensitivity_json(const Model& model) {
  // A 0 would read as if it caught the very smallest.
  const auto size = [](double smallest) { return smallest > 0 ? Json(smallest) : Json(); };
  Json list = Json::array();
  for (size_t signal = 0; signal < model.sensitivity.size(); ++signal) {
    const auto [step, offset] = model.sensitivity[signal];
    list.push_back(
        {{"name", model.signals[signal]}, {"step", size(step)}, {"offset", size(offset)}});
  }
  return list;
}

}  // namespace

Json model_summary(const Model& model, const std::filesystem::path& path) {
  size_t weights = 0;
  Json members;
  for (size_t member = 0; member < model.members.size(); ++member) {
    weights += model.members[member]->network_weights();
    members[std::string(model.settings.members[member]->label())] = model.weight_of(member);
  }
  Json conditions = Json::array();
  for (const size_t signal : model.conditions) conditions.push_back(model.signals[signal]);
  Json angles = Json::array();
  for (const Angle& angle : model.transforms.angles) angles.push_back(model.signals[angle.signal]);
  return {{"model", path_name(path)},
          {"format_version", model.file_version > 0 ? model.file_version : kModelFormatVersion},
          {"detector", model.settings.detector()},
          {"members", members},
          {"signals", model.signals},
          {"units", model.units},
          {"conditions", conditions},
          {"angles", angles},
          {"sensitivity", sensitivity_json(model)},
          {"alignment", model.alignment},
          {"weights", weights},
          {"groups", model.groups},
          {"threshold", model.threshold()},
          {"held_out",
           {{"rows", model.tail.rows},
            {"peaks_above_threshold", model.tail.peaks_above(model.threshold())}}},
          {"settings", model.settings},
          {"training", model.record}};
}

}  // namespace mscred
