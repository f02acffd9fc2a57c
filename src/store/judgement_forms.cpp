#include "store/judgement_forms.h"

#include <fmt/format.h>

#include "data/table/cell.h"
#include "store/csv_files.h"
#include "store/result_json.h"

namespace mscred {
namespace {

Json confusion_json(const Confusion& confusion, const ClassifierModel& classifier) {
  Json labels = Json::array();
  for (const Confusion::Row& row : confusion.rows) {
    Json label{{"label", row.label},   {"records", row.records}, {"precision", row.precision},
               {"recall", row.recall}, {"f1", row.f1},           {"predicted", row.predicted}};
    for (size_t i = 0; classifier.has_autoencoder() && i < kVerdictNames.size(); ++i)
      label["verdicts"][kVerdictNames.at(i)] = row.verdicts.at(i);
    labels.push_back(std::move(label));
  }
  return {{"accuracy", confusion.accuracy},
          {"macro_f1", confusion.macro_f1},
          {"classes", classifier.classes},
          {"labels", std::move(labels)}};
}

}  // namespace

std::vector<std::string> cause_names(const Judgement& judgement,
                                     const ClassifierModel& classifier) {
  std::vector<std::string> names;
  names.reserve(judgement.causes.size());
  for (const size_t feature : judgement.causes) names.push_back(classifier.features.name(feature));
  return names;
}

Json judgement_json(const Judgement& judgement, const ClassifierModel& classifier) {
  return {{"class", classifier.classes[judgement.class_index]},
          {"confidence", shortest(judgement.confidence)},
          {"novelty", judgement.novelty ? Json(shortest(*judgement.novelty)) : Json()},
          {"verdict", name_of(judgement.verdict)},
          {"causes", cause_names(judgement, classifier)}};
}

std::string judgements_csv(std::span<const Judgement> judgements, const ClassifierModel& classifier,
                           bool with_causes) {
  std::string csv = fmt::format("class,confidence,novelty,verdict{}\n",
                                with_causes ? ",cause_1,cause_2,cause_3" : "");
  std::vector<std::string> classes;
  classes.reserve(classifier.classes.size());
  // The class -1 is a number, and no formula.
  for (const std::string& name : classifier.classes)
    classes.push_back(name.find_first_not_of("-.0123456789") == kNowhere ? name : csv_field(name));
  for (const Judgement& one : judgements) {
    csv += fmt::format("{},{},{},{}", classes[one.class_index], one.confidence,
                       one.novelty ? fmt::to_string(*one.novelty) : "", name_of(one.verdict));
    for (size_t i = 0; with_causes && i < Judgement::kCauses; ++i)
      csv +=
          ',' + (i < one.causes.size() ? csv_field(classifier.features.name(one.causes[i])) : "");
    csv += '\n';
  }
  return csv;
}

Json judgements_summary(std::span<const Judgement> judgements, const ClassifierModel& classifier,
                        const std::optional<Confusion>& confusion) {
  Json json{{"records", judgements.size()}};
  for (const char* verdict : kVerdictNames) json["verdicts"][verdict] = 0;
  for (const Judgement& one : judgements) {
    Json& count = json["verdicts"][name_of(one.verdict)];
    count = count.get<size_t>() + 1;
  }
  if (confusion) json.update(confusion_json(*confusion, classifier));
  return json;
}

}  // namespace mscred
