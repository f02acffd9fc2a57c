#include "cli/evaluation_summary.h"

#include <fmt/format.h>

#include "cli/console.h"
#include "core/text.h"
#include "report/figures.h"

namespace mscred::cli {
namespace {

constexpr size_t kShownIncidents = 20;

template <class Number>
Json or_null(const std::optional<Number>& number) {
  return number ? Json(*number) : Json();
}

Json incident_json(const IncidentOutcome& incident, const Timeline& times) {
  const auto& [rows, delay, has_alarm] = incident;
  return {{"start", times.format(rows.first)},
          {"end", times.format(rows.last)},
          {"rows", rows.last - rows.first + 1},
          {"caught", delay.has_value()},
          {"has_alarm", has_alarm},
          {"delay_rows", delay ? Json(static_cast<size_t>(delay->rows)) : Json()},
          {"delay_seconds", delay ? or_null(delay->seconds) : Json()}};
}

std::string outcome_text(const IncidentOutcome& incident) {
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

Json evaluation_json(const Evaluation& evaluation, const Timeline& times, Json detection) {
  Json detectors = Json::array();
  for (const auto& [name, ranking] : evaluation.members) {
    detectors.push_back(
        {{"name", name}, {"auc_pr", or_null(ranking.auc_pr)}, {"vus_pr", or_null(ranking.vus_pr)}});
  }
  Json incidents = Json::array();
  for (const IncidentOutcome& incident : evaluation.incidents) {
    incidents.push_back(incident_json(incident, times));
  }
  for (size_t event = 0; event < evaluation.event_incidents.size(); ++event) {
    detection["events"][event]["incident"] = or_null(evaluation.event_incidents[event]);
  }
  const std::optional<Delay>& delay = evaluation.mean_delay;
  const BlameQuality blame = evaluation.blame.value_or(BlameQuality());
  Json document{{"precision", or_null(evaluation.rows.precision())},
                {"recall", or_null(evaluation.rows.recall())},
                {"f1", or_null(evaluation.rows.f1())},
                {"false_alarm_rate", or_null(evaluation.rows.false_alarm_rate())},
                {"auc_pr", or_null(evaluation.ranking.auc_pr)},
                {"vus_pr", or_null(evaluation.ranking.vus_pr)},
                {"vus_buffer", evaluation.vus_buffer},
                {"labelled_rows", evaluation.rows.labelled()},
                {"incident_count", evaluation.incidents.size()},
                {"incidents_caught", evaluation.incidents_caught},
                {"incidents_with_alarm", evaluation.incidents_with_alarm},
                {"mean_delay_rows", delay ? Json(delay->rows) : Json()},
                {"mean_delay_seconds", delay ? or_null(delay->seconds) : Json()},
                {"false_events", evaluation.false_events},
                {"false_events_per_day", or_null(evaluation.false_events_per_day)},
                {"blame_hit_rate", or_null(blame.hit_rate)},
                {"causes_judged", blame.scored_causes},
                {"detectors", std::move(detectors)},
                {"incidents", std::move(incidents)}};
  document.update(detection);
  return document;
}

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
