#include "store/model_summary.h"

#include "core/path_name.h"
#include "store/model_file.h"

namespace mscred {

std::vector<std::pair<std::string_view, double>> member_weights(const Model& model) {
  std::vector<std::pair<std::string_view, double>> weights;
  for (const Member member : model.settings.members.list()) {
    double weight = model.counts() ? 1 : 0;
    for (const Statistic& statistic : model.statistics) {
      if (member_of(statistic.source) == member) weight += statistic.weight;
    }
    weights.emplace_back(name_of(member), weight);
  }
  return weights;
}

Json model_summary(const Model& model, const std::filesystem::path& path) {
  size_t weights = model.mscred.weights.size();
  for (const Group& group : model.groups) weights += group.autoencoder.size();
  Json members;
  for (const auto& [name, weight] : member_weights(model)) members[std::string(name)] = weight;
  return {{"model", path_name(path)},
          {"format_version", kModelFormatVersion},
          {"detector", model.settings.members.name()},
          {"members", members},
          {"signals", model.signals},
          {"units", model.units},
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
