#include "cli/evaluation_summary.h"

#include <fmt/format.h>

#include "cli/console.h"
#include "core/text.h"
#include "report/figures.h"

namespace mscred::cli {
namespace {

constexpr size_t kShownIncidents = 20;

std::string outcome_text(const IncidentOutcome& incident) {
  if (incident.lead) return fmt::format("warned {} ahead", delay_text(*incident.lead));
  if (!incident.delay) return incident.has_alarm ? "in an event that began earlier" : "missed";
  return incident.delay->rows == 0 ? "caught at once"
                                   : "caught after " + delay_text(*incident.delay);
}

std::string incident_table(std::span<const IncidentOutcome> incidents, const Timeline& times) {
  std::vector<std::vector<std::string>> rows{{"Incident", "Rows", "Outcome"}};
  for (const auto& incident : incidents.first(std::min(kShownIncidents, incidents.size()))) {
    rows.push_back({times.format(incident.rows.first),
                    fmt::to_string(fmt::group_digits(incident.rows.last - incident.rows.first + 1)),
                    outcome_text(incident)});
  }
  if (incidents.size() <= kShownIncidents) return columns(rows);
  return fmt::format("{}These are the first {}; --json lists them all.\n", columns(rows),
                     kShownIncidents);
}

}  // namespace

std::string evaluation_text(const Evaluation& evaluation, const Timeline& times) {
  std::vector<std::vector<std::string>> figures;
  for (const auto& [name, value, remark] : figures_of(evaluation)) {
    figures.push_back({name, value, remark});
  }
  std::string text = fmt::format("{}\n\n{}", evaluation_headline(evaluation), columns(figures));
  if (!evaluation.members.empty()) {
    std::vector<std::vector<std::string>> rows{{"Detector", "AUC-PR", "VUS-PR"}};
    for (const auto& [name, auc_pr, vus_pr] : standings_of(evaluation)) {
      rows.push_back({printable(name), auc_pr, vus_pr});
    }
    text += "\n" + columns(rows);
  }
  if (!evaluation.incidents.empty()) text += "\n" + incident_table(evaluation.incidents, times);
  return text;
}

}  // namespace mscred::cli
