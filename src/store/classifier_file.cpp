#include "store/classifier_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/atomic_file.h"
#include "core/path_name.h"
#include "core/refuse.h"
#include "core/text.h"
#include "store/model_file.h"
#include "store/network_weights.h"

namespace mscred {
namespace {

constexpr FileFormat kClassifierFormat{"classifier", ClassifierModel::kFileVersion};

/// Writes or reads the fields that `list_fields` names, so that each key stands once.
template <bool kReading>
struct FieldCopier {
  Json& json;

  template <class Value>
  void operator()(const char* key, Value& value) const {
    if constexpr (kReading) {
      json.at(key).get_to(value);
    } else {
      json[key] = value;
    }
  }

  template <class Choice, size_t kCount>
  void operator()(const char* key, Choice& choice,
                  const std::array<const char*, kCount>& names) const {
    std::string name = names.at(static_cast<size_t>(choice));
    (*this)(key, name);
    const auto found = std::find(names.begin(), names.end(), name);
    if (found == names.end())
      refuse("{} is one of {}, not {}.", quote(key), fmt::join(names, ", "), quote(name));
    choice = static_cast<Choice>(found - names.begin());
  }
};

void list_fields(ClassifierSettings& settings, const auto& field) {
  field("label", settings.label);
  field("normal", settings.normal);
  field("hidden", settings.hidden);
  field("bins", settings.bins);
  field("loss", settings.loss, kLossNames);
  field("class_weights", settings.class_weights, kClassWeightNames);
  field("epochs", settings.epochs);
  field("batch", settings.batch);
  field("learning_rate", settings.learning_rate);
  field("schedule", settings.schedule, kScheduleNames);
  field("weight_decay", settings.weight_decay);
  field("holdout", settings.holdout);
  field("suspect_share", settings.suspect_share);
  field("block_confidence", settings.block_confidence);
  field("adversarial", settings.adversarial, kAttackNames);
  field("epsilon", settings.epsilon);
  field("seed", settings.seed);
}

void list_fields(ClassifierRecord& record, const auto& field) {
  field("program_version", record.program_version);
  field("backend", record.backend);
  field("data_sha256", record.data_hash);
  field("rows", record.rows);
  field("held_out_rows", record.held_out_rows);
  field("class_rows", record.class_rows);
  field("training_losses", record.training_losses);
  field("held_out_losses", record.held_out_losses);
  field("best_epoch", record.best_epoch);
  field("held_out_accuracy", record.held_out_accuracy);
  field("held_out_macro_f1", record.held_out_macro_f1);
}

void list_fields(NumericFeature& feature, const auto& field) {
  field("name", feature.name);
  field("logarithmic", feature.logarithmic);
  field("offset", feature.offset);
  field("scale", feature.scale);
  field("bin_edges", feature.bin_edges);
  field("bin_means", feature.bin_means);
}

void list_fields(Calibration& calibration, const auto& field) {
  field("sharpness", calibration.sharpness);
  field("shifts", calibration.shifts);
}

void list_fields(CategoricalFeature& feature, const auto& field) {
  field("name", feature.name);
  field("categories", feature.categories);
  field("usual_shares", feature.usual_shares);
}

template <class Part>
Json written(Part part) {
  Json json;
  list_fields(part, FieldCopier<false>{json});
  return json;
}

template <class Part>
Json written(const std::vector<Part>& parts) {
  Json list = Json::array();
  for (const Part& part : parts) list.push_back(written(part));
  return list;
}

template <class Part>
void read_part(Json json, Part& part) {
  list_fields(part, FieldCopier<true>{json});
}

template <class Part>
void read_part(Json list, std::vector<Part>& parts) {
  for (Json& item : list) read_part(std::move(item), parts.emplace_back());
}

Json description_of(const ClassifierModel& classifier) {
  return {{"classes", classifier.classes},
          {"columns", classifier.columns},
          {"label_place", classifier.label_place ? Json(*classifier.label_place) : Json()},
          {"numeric", written(classifier.features.numeric)},
          {"categorical", written(classifier.features.categorical)},
          {"calibration", written(classifier.calibration)},
          {"threshold", classifier.threshold},
          {"settings", written(classifier.settings)},
          {"training", written(classifier.record)}};
}

bool can_judge(const ClassifierModel& classifier) {
  const Features& features = classifier.features;
  const ClassifierRecord& record = classifier.record;
  const auto has_scale = [](const NumericFeature& feature) {
    const std::vector<float>& edges = feature.bin_edges;
    const std::vector<float>& means = feature.bin_means;
    return feature.scale > 0 && edges.size() == means.size() + (means.empty() ? 0 : 1) &&
           std::ranges::adjacent_find(edges, std::greater_equal()) == edges.end();
  };
  const size_t classes = classifier.classes.size();
  const size_t shifts = classifier.calibration.shifts.size();
  const auto is_whole = [](const CategoricalFeature& feature) {
    return feature.usual_shares.size() == feature.inputs() &&
           std::ranges::is_sorted(feature.categories);
  };
  return classes > (classifier.has_autoencoder() ? 0U : 1U) && (shifts == 0 || shifts == classes) &&
         features.count() > 0 && classifier.threshold > 0 &&
         classifier.label_place.value_or(0) <= classifier.columns.size() &&
         features.inputs() <= classifier.most_inputs() &&
         record.class_rows.size() == classifier.classes.size() &&
         record.training_losses.size() == record.held_out_losses.size() &&
         classifier.has_autoencoder() ==
             classifier.class_named(classifier.settings.normal).has_value() &&
         std::ranges::all_of(features.numeric, has_scale) &&
         std::ranges::all_of(features.categorical, is_whole);
}

}  // namespace

Json settings_json(const ClassifierSettings& settings) {
  return written(settings);
}

ClassifierSettings classifier_settings_from(const Json& json) {
  ClassifierSettings settings;
  read_part(json, settings);
  settings.validate();
  return settings;
}

std::string classifier_bytes(const ClassifierModel& classifier) {
  TensorFile file(kClassifierFormat);
  const Json description = description_of(classifier);
  for (const auto& [key, value] : description.items()) file.put_text(key, value.dump());
  put_weights(file, "classifier.", classifier.network().parameter_layout(), classifier.weights);
  if (classifier.has_autoencoder())
    put_weights(file, "autoencoder.", classifier.autoencoder_shape().parameter_layout(),
                classifier.autoencoder);
  return file.bytes();
}

void save_classifier(const ClassifierModel& classifier, const std::filesystem::path& path) {
  write_whole_file(path, classifier_bytes(classifier));
}

ClassifierModel load_classifier(const std::filesystem::path& path) {
  return classifier_from(TensorFile::read_bytes(path, kClassifierFormat),
                         printable(path_name(path)));
}

ClassifierModel classifier_from(std::string bytes, const std::string& source) {
  const TensorFile file = TensorFile::from_bytes(std::move(bytes), source, kClassifierFormat);
  ClassifierModel classifier;
  try {
    const auto part = [&](const char* key) { return Json::parse(file.text(key)); };
    part("classes").get_to(classifier.classes);
    part("columns").get_to(classifier.columns);
    if (file.has_text("label_place") && !part("label_place").is_null())
      classifier.label_place = part("label_place").get<size_t>();
    part("threshold").get_to(classifier.threshold);
    part("format_version").get_to(classifier.file_version);
    Json numeric = part("numeric");
    Json settings = part("settings");
    if (classifier.file_version == 1) {
      for (Json& feature : numeric) feature["bin_edges"] = feature["bin_means"] = Json::array();
      settings["bins"] = 0;
    } else {
      read_part(part("calibration"), classifier.calibration);
    }
    read_part(std::move(numeric), classifier.features.numeric);
    read_part(part("categorical"), classifier.features.categorical);
    read_part(std::move(settings), classifier.settings);
    read_part(part("training"), classifier.record);
  } catch (const Json::exception& error) {
    file.reject(error.what());
  } catch (const InputError& error) {
    file.reject(error.what());
  }
  try {
    classifier.settings.validate();
  } catch (const InputError&) {
    file.reject("a setting is out of range");
  }
  if (!can_judge(classifier)) file.reject("it cannot judge");
  classifier.weights = get_weights(file, "classifier.", classifier.network().parameter_layout());
  if (classifier.has_autoencoder())
    classifier.autoencoder =
        get_weights(file, "autoencoder.", classifier.autoencoder_shape().parameter_layout());
  classifier.checksum = file.text("checksum");
  return classifier;
}

std::variant<Model, ClassifierModel> load_model_or_classifier(const std::filesystem::path& path) {
  return model_or_classifier_from(read_model_bytes(path), printable(path_name(path)));
}

std::variant<Model, ClassifierModel> model_or_classifier_from(const std::string& bytes,
                                                              const std::string& source) {
  if (TensorFile::kind_of(bytes) == "classifier") return classifier_from(bytes, source);
  return model_from(bytes, source);
}

Json classifier_summary(const ClassifierModel& classifier, const std::filesystem::path& path) {
  Json summary{{"model", path_name(path)},
               {"format_version", classifier.file_version},
               {"detector", "classifier"},
               {"weights", classifier.weights.size() + classifier.autoencoder.size()}};
  summary.update(description_of(classifier));
  return summary;
}

}  // namespace mscred
