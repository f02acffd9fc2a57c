#include "objects/training/checkpoint.h"

#include "core/atomic_file.h"
#include "objects/model_file.h"

namespace mscred::objects {
namespace {

/// Calls visit(name, vector) for each that has a value for every weight.
void for_each_vector(auto& checkpoint, const auto& visit) {
  visit("checkpoint.best", checkpoint.best_weights);
  visit("checkpoint.weights", checkpoint.state.weights);
  visit("checkpoint.mean", checkpoint.state.mean);
  visit("checkpoint.mean_square", checkpoint.state.mean_square);
}

}  // namespace

Model Checkpoint::best() const {
  Model model = last;
  model.weights = best_weights;
  model.epoch = std::min(state.best_epoch() + 1, last.epoch);
  return model;
}

void Checkpoint::save(const std::filesystem::path& path) const {
  TensorFile file = model_file(last);
  for_each_vector(*this, [&](const char* name, const std::vector<float>& values) {
    file.put(name, values, {values.size()});
  });
  file.put_text(
      "checkpoint",
      json_text({{"fingerprint", fingerprint},
                 {"epoch_losses", {epoch_losses.box, epoch_losses.classes, epoch_losses.distances}},
                 {"step_losses", state.step_losses},
                 {"training_losses", state.training_losses},
                 {"held_out_losses", state.held_out_losses}}));
  write_whole_file(path, file.bytes());
}

std::optional<Checkpoint> Checkpoint::load(const std::filesystem::path& path) {
  const TensorFile file = TensorFile::read(path, kModelFormat);
  if (!file.has_text("checkpoint")) return std::nullopt;
  Checkpoint checkpoint{model_from(file)};
  for_each_vector(checkpoint, [&](const char* name, std::vector<float>& values) {
    values = file.get<float>(name, {checkpoint.last.weights.size()});
  });
  try {
    const Json json = Json::parse(file.text("checkpoint"));
    const auto [box, classes, distances] = json.at("epoch_losses").get<std::array<double, 3>>();
    checkpoint.epoch_losses = {box, classes, distances};
    json.at("fingerprint").get_to(checkpoint.fingerprint);
    json.at("step_losses").get_to(checkpoint.state.step_losses);
    json.at("training_losses").get_to(checkpoint.state.training_losses);
    json.at("held_out_losses").get_to(checkpoint.state.held_out_losses);
  } catch (const Json::exception& error) {
    file.reject(error.what());
  }
  return checkpoint;
}

}  // namespace mscred::objects
