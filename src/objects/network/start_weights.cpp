#include "objects/network/start_weights.h"

#include "core/refuse.h"
#include "core/text.h"

namespace mscred::objects {

StartWeights::StartWeights(NamedTensors tensors, std::string source) : source_(std::move(source)) {
  constexpr std::string_view kPrefix = "model.";
  for (auto& [given, tensor] : tensors) {
    std::string_view name = given;
    while (name.starts_with(kPrefix)) name.remove_prefix(kPrefix.size());
    tensors_[std::string(kPrefix) += name] = std::move(tensor);
  }
  // A folded norm is one that only shifts.
  constexpr std::string_view kFolded = ".conv.bias";
  for (const auto& [name, bias] : tensors_) {
    if (!name.ends_with(kFolded)) continue;
    const std::string norm = name.substr(0, name.size() - kFolded.size()) + ".bn.";
    tensors_.try_emplace(norm + "bias", bias);
    for (const auto& [part, value] :
         {std::pair("weight", 1.0), {"running_mean", 0}, {"running_var", 1 - kNormEpsilon}})
      tensors_.try_emplace(
          norm + part,
          NamedTensor{bias.shape, std::vector(bias.values.size(), static_cast<float>(value))});
  }
  const std::vector<size_t>& stem = tensors_["model.0.conv.weight"].shape;
  for (size_t i = 0; i < kVariantNames.size(); ++i) {
    variant_ = static_cast<Variant>(i);
    if (!stem.empty() && stem[0] == Architecture{variant_}.stem_channels()) return;
  }
  refuse("{} does not hold YOLOv8's weights under their usual names, such as model.0.conv.weight.",
         source_);
}

bool StartWeights::copy_into(std::span<float> weights, const ParameterLayout& layout) const {
  const auto fits = [&](const ParameterSpec& spec) {
    return tensors_.contains(spec.name) && tensors_.at(spec.name).shape == torch_shape(spec);
  };
  bool whole = true;
  for (const ParameterSpec& spec : layout.specs()) {
    if (!fits(spec) && spec.name.starts_with("model.22.cv3.")) {
      whole = false;
      continue;
    }
    if (!fits(spec))
      refuse("{} is not YOLOv8 for boxes: it lacks {}, or has it in another shape.", source_,
             spec.name);
    const std::vector<float>& values = tensors_.at(spec.name).values;
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
      refuse("{} has values in {} that are no numbers.", source_, spec.name);
    from_torch(spec, values, weights);
  }
  return whole;
}

}  // namespace mscred::objects
