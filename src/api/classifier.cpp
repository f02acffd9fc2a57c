#include <limits>

#include "api/frames.h"
#include "api/option_reader.h"
#include "api/parts.h"
#include "data/refuse.h"
#include "records/classifier_fit.h"
#include "report/classification.h"
#include "store/classifier_file.h"
#include "store/judgement_forms.h"
#include "store/result_json.h"

namespace mscred {
namespace {

RecordTable records_of(const Data& data, const FormatOptions& format, StopRequest stop,
                       const std::function<RecordTable(std::span<const Document>)>& read) {
  if (const auto* const files = std::get_if<Files>(&data)) {
    if (files->paths.empty()) refuse("No input file was given.");
    return read(read_documents(files->paths, format));
  }
  return read_frames(frames_of(data, stop), [&](const Document& text) { return read({&text, 1}); });
}

}  // namespace

Classifier Classifier::fit(const Data& records, const Options& options, StopFlag stop) {
  OptionReader reader(options);
  Json given = settings_json(ClassifierSettings());
  reader.take_each(given);
  const ClassifierSettings settings = classifier_settings_from(given);
  ColumnChoice choice{settings.label};
  FormatOptions format;
  reader.take("ignore", choice.ignore);
  reader.take("categorical", choice.categorical);
  reader.take("encoding", format.encoding);
  reader.take("sheet", format.sheet);
  const Device device = reader.take_device();
  reader.finish();

  RecordTable table = records_of(records, format, stop_request(stop),
                                 [&](auto files) { return read_labelled_records(files, choice); });
  auto parts = std::make_shared<Parts>();
  parts->bytes = counting_rows(records, [&] {
    return classifier_bytes(fit_classifier(
        table, settings, device.open(training_work(table, settings)),
        [](std::string_view /*network*/, const TrainingProgress& /*now*/) {}, stop_request(stop)));
  });
  parts->model = classifier_from(parts->bytes, "in memory");
  parts->notes = table.notes;
  return Classifier(std::move(parts));
}

Predictions Classifier::predict(const Data& records, const Options& options, StopFlag stop) const {
  ClassifierModel model = parts_->model;
  OptionReader reader(options);
  std::string label;
  FormatOptions format;
  reader.take("label", label);
  reader.take("encoding", format.encoding);
  reader.take("sheet", format.sheet);
  reader.take("block_confidence", model.settings.block_confidence);
  const Device device = reader.take_device();
  reader.finish();
  model.settings.validate();
  const RecordTable table = records_of(records, format, stop_request(stop), [&](auto files) {
    return model.features.read(files, label);
  });

  Predictions predictions{.notes = table.notes};
  const std::vector<Judgement> judgements =
      ClassifierRunner(model, device.open(model.judging_work(table.rows())))
          .judge(table, stop_request(stop), &predictions.probabilities);
  for (const Judgement& one : judgements) {
    predictions.classes.push_back(one.class_index);
    predictions.novelties.push_back(one.novelty.value_or(std::numeric_limits<float>::quiet_NaN()));
    predictions.verdicts.push_back(one.verdict);
    predictions.causes.push_back(cause_names(one, model));
  }
  if (label.empty()) return predictions;
  const Confusion confusion = Confusion::of(model, table.extras[0], judgements);
  predictions.evaluation = json_text(judgements_summary(judgements, model, confusion));
  predictions.report = Classification{model, judgements, confusion}.page(table.source, "the model");
  return predictions;
}

const std::vector<std::string>& Classifier::classes() const {
  return parts_->model.classes;
}

const std::vector<std::string>& Classifier::notes() const {
  return parts_->notes;
}

std::string Classifier::info() const {
  return json_text(classifier_summary(parts_->model, ""));
}

const std::string& Classifier::bytes() const {
  return parts_->bytes;
}

void Classifier::save(const std::filesystem::path& path) const {
  write_whole_file(path, parts_->bytes);
}

}  // namespace mscred
