#include "report/classification.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "core/text.h"
#include "data/table/cell.h"
#include "report/page.h"

namespace mscred {
namespace {

std::string as_percent(double share) {
  return fmt::format("{:.1f}%", 100 * share);
}

std::string as_count(size_t count) {
  return fmt::to_string(fmt::group_digits(count));
}

/// The names with the three highest counts, each with its share of `total`.
std::string commonest(std::vector<size_t> counts, size_t total, const auto& name) {
  std::vector<std::string> parts;
  for (auto top = std::ranges::max_element(counts); parts.size() < 3 && *top > 0;
       top = std::ranges::max_element(counts)) {
    parts.push_back(
        fmt::format("{} {}", printable(name(static_cast<size_t>(top - counts.begin()))),
                    as_percent(static_cast<double>(*top) / static_cast<double>(total))));
    *top = 0;
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

TitledTable verdict_table(const ClassifierModel& classifier,
                          std::span<const Judgement> judgements) {
  TitledTable table{"Verdicts", {{"Verdict", "Records", "Classes", "Most of the error is in"}}};
  for (const Verdict verdict : {Verdict::block, Verdict::known, Verdict::suspect, Verdict::pass}) {
    std::vector<size_t> classes(classifier.classes.size());
    std::vector<size_t> causes(classifier.features.count());
    for (const Judgement& one : judgements) {
      if (one.verdict != verdict) continue;
      ++classes[one.class_index];
      if (verdict != Verdict::pass) ++causes[one.causes[0]];
    }
    const size_t total = std::accumulate(classes.begin(), classes.end(), size_t{0});
    table.rows.push_back(
        {name_of(verdict), as_count(total),
         commonest(classes, total, [&](size_t i) { return classifier.classes[i]; }),
         commonest(causes, total, [&](size_t i) { return classifier.features.name(i); })});
  }
  return table;
}

TitledTable predicted_table(const ClassifierModel& classifier,
                            std::span<const Judgement> judgements) {
  std::vector<size_t> counts(classifier.classes.size());
  for (const Judgement& one : judgements) ++counts[one.class_index];
  TitledTable table{"Classes", {{"Class", "Records"}}};
  for (size_t i = 0; i < counts.size(); ++i)
    table.rows.push_back({printable(classifier.classes[i]), as_count(counts[i])});
  return table;
}

TitledTable label_table(const ClassifierModel& classifier, const Confusion& confusion) {
  TitledTable table{"By label",
                    {{"Label", "Records", "Precision", "Recall", "F1",
                      classifier.has_autoencoder() ? "Not passed" : ""}}};
  for (const Confusion::Row& row : confusion.rows) {
    table.rows.push_back(
        {printable(row.label) + (classifier.class_named(row.label) ? "" : " (new)"),
         as_count(row.records), as_percent(row.precision), as_percent(row.recall),
         fmt::format("{:.3f}", row.f1),
         classifier.has_autoencoder() ? as_percent(row.flagged()) : ""});
  }
  return table;
}

TitledTable confusion_table(const ClassifierModel& classifier, const Confusion& confusion) {
  TitledTable table{
      "Confusion: a line for each label, and a column for each predicted class", {{""}}, {{}}};
  for (const std::string& name : classifier.classes) table.rows[0].push_back(printable(name));
  for (const Confusion::Row& row : confusion.rows) {
    table.rows.push_back({printable(row.label)});
    table.shades.push_back({0});
    for (const size_t count : row.predicted) {
      table.rows.back().push_back(as_count(count));
      table.shades.back().push_back(static_cast<double>(count) /
                                    static_cast<double>(std::max<size_t>(row.records, 1)));
    }
  }
  return table;
}

}  // namespace

std::string Classification::headline() const {
  std::string text = counted(judgements.size(), "record");
  if (classifier.has_autoencoder()) {
    const auto passed =
        static_cast<size_t>(std::ranges::count(judgements, Verdict::pass, &Judgement::verdict));
    text += fmt::format(", of which {} did not pass", as_count(judgements.size() - passed));
  }
  if (!confusion) return text + '.';
  return fmt::format("{}. The accuracy is {}, and the macro-F1 {:.3f}.", text,
                     as_percent(confusion->accuracy), confusion->macro_f1);
}

std::vector<TitledTable> Classification::tables() const {
  std::vector<TitledTable> tables;
  if (classifier.has_autoencoder()) tables.push_back(verdict_table(classifier, judgements));
  tables.push_back(confusion ? label_table(classifier, *confusion)
                             : predicted_table(classifier, judgements));
  if (confusion) tables.push_back(confusion_table(classifier, *confusion));
  if (attacks.empty()) return tables;
  tables.push_back({"Under attack", {{"Attack", "Epsilon", "Accuracy", "Macro-F1"}}});
  for (const Attacked& one : attacks) {
    tables.back().rows.push_back({kAttackNames.at(static_cast<size_t>(one.attack)),
                                  fmt::to_string(one.epsilon), as_percent(one.confusion.accuracy),
                                  fmt::format("{:.3f}", one.confusion.macro_f1)});
  }
  return tables;
}

std::string Classification::page(const std::string& source, const std::string& model_name) const {
  std::string sections;
  for (const TitledTable& table : tables()) sections += table_html(table);
  return fmt::format(fmt::runtime(kClassificationMarkup), fmt::arg("styles", kPageStyles),
                     fmt::arg("source", escaped_html(source)),
                     fmt::arg("model", escaped_html(model_name)), fmt::arg("headline", headline()),
                     fmt::arg("sections", sections));
}

}  // namespace mscred
