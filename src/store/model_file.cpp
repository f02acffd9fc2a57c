#include "store/model_file.h"

#include "core/atomic_file.h"
#include "store/records.h"
#include "store/tensor_file.h"

namespace mscred {
namespace {

constexpr FileFormat kModelFormat{"model", kModelFormatVersion};

/// Calls visit(name, values, shape) for every tensor but the weights.
template <class AnyModel, class Visit>
void for_each_statistic(AnyModel& model, const Visit& visit) {
  using Extents = TensorFile::Extents;
  const size_t signals = model.signals.size();
  visit("scaler.offset", model.scaler.offset, Extents{signals});
  visit("scaler.scale", model.scaler.scale, Extents{signals});
  visit("normal.low", model.normal_low, Extents{signals});
  visit("normal.high", model.normal_high, Extents{signals});
  visit("residual.mean", model.calibration.mean, Extents{signals, signals, kScales});
  visit("residual.deviation", model.calibration.deviation, Extents{signals, signals, kScales});
}

Model read_metadata(const TensorFile& file) {
  if (file.text("detector") != "mscred") file.reject("its detector is unknown");
  Model model;
  Json::parse(file.text("signals")).get_to(model.signals);
  Json::parse(file.text("settings")).get_to(model.settings);
  Json::parse(file.text("training")).get_to(model.record);
  const Json scoring = Json::parse(file.text("scoring"));
  scoring.at("clip").get_to(model.scaler.clip);
  scoring.at("stride").get_to(model.calibration.stride);
  scoring.at("count_above").get_to(model.calibration.count_above);
  scoring.at("scale_thresholds").get_to(model.calibration.thresholds);
  if (model.signals.empty()) file.reject("it has no signals");
  if (model.calibration.stride == 0 || model.scaler.clip <= 0) file.reject("it cannot score");
  return model;
}

}  // namespace

void save_model(const Model& model, const std::filesystem::path& path) {
  TensorFile file(kModelFormat);
  file.put_text("detector", "mscred");
  file.put_text("signals", Json(model.signals).dump());
  file.put_text("settings", Json(model.settings).dump());
  file.put_text("training", Json(model.record).dump());
  file.put_text("threshold", Json(model.threshold()).dump());
  file.put_text("scoring", Json{{"clip", model.scaler.clip},
                                {"stride", model.calibration.stride},
                                {"count_above", model.calibration.count_above},
                                {"scale_thresholds", model.calibration.thresholds}}
                               .dump());
  for_each_statistic(model, [&](const char* name, const auto& values, const auto& shape) {
    file.put(name, values, shape);
  });
  const ParameterLayout layout = model.shape().parameter_layout();
  for (const ParameterSpec& spec : layout.specs()) {
    file.put("mscred." + spec.name, to_torch(spec, model.weights), torch_shape(spec));
  }
  AtomicFile output(path);
  output.write(file.bytes());
  output.commit();
}

Model load_model(const std::filesystem::path& path) {
  const TensorFile file = TensorFile::read(path, kModelFormat);
  Model model;
  try {
    model = read_metadata(file);
  } catch (const Json::exception& error) {
    file.reject(error.what());
  }
  for_each_statistic(model, [&]<class T>(const char* name, std::vector<T>& values,
                                         const auto& shape) { values = file.get<T>(name, shape); });
  const ParameterLayout layout = model.shape().parameter_layout();
  model.weights.resize(layout.size());
  for (const ParameterSpec& spec : layout.specs()) {
    from_torch(spec, file.get<float>("mscred." + spec.name, torch_shape(spec)), model.weights);
  }
  return model;
}

}  // namespace mscred
