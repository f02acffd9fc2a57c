#include "store/detection_json.h"

namespace mscred {
namespace {

template <class Number>
Json or_null(const std::optional<Number>& number) {
  return number ? Json(*number) : Json();
}

Json incident_json(const IncidentOutcome& incident, const Timeline& times) {
  const auto& [rows, delay, has_alarm, lead] = incident;
  return {{"start", times.format(rows.first)},
          {"end", times.format(rows.last)},
          {"rows", rows.last - rows.first + 1},
          {"caught", delay.has_value()},
          {"has_alarm", has_alarm},
          {"delay_rows", delay ? Json(static_cast<size_t>(delay->rows)) : Json()},
          {"delay_seconds", delay ? or_null(delay->seconds) : Json()},
          {"lead_rows", lead ? Json(static_cast<size_t>(lead->rows)) : Json()},
          {"lead_seconds", lead ? or_null(lead->seconds) : Json()}};
}

}  // namespace

Json event_json(const Series& series, const Event& event) {
  Json causes = Json::array();
  for (const Blame& blame : event.blame) {
    causes.push_back({{"signal", series.names[blame.signal]},
                      {"share", blame.share},
                      {"observed", blame.observed},
                      {"expected", blame.expected}});
  }
  Json pairs = Json::array();
  for (const BrokenPair& pair : event.pairs) {
    pairs.push_back(
        {{"signals", Json::array({series.names[pair.first], series.names[pair.second]})},
         {"residual", pair.residual}});
  }
  const Blame* first = event.first_mover();
  return {{"start", series.times.format(event.start)},
          {"end", series.times.format(event.end)},
          {"rows", event.end - event.start + 1},
          {"peak_time", series.times.format(event.peak)},
          {"peak_score", event.peak_score},
          {"severity", name_of(event.severity)},
          {"kind", name_of(event.kind)},
          {"causes", causes},
          {"first_mover", first != nullptr ? Json(series.names[first->signal]) : Json()},
          {"summary", event.summary(series.names)},
          {"broken_pairs", pairs}};
}

Json detection_json(const Model& model, const Series& series, const Detection& detection) {
  Json events = Json::array();
  for (const Event& event : detection.events) events.push_back(event_json(series, event));
  return {{"rows", detection.rows},
          {"scored_rows", detection.scored_rows},
          {"alarm_rows", detection.alarm_rows},
          {"health", detection.scored_rows > 0 ? Json(detection.health()) : Json()},
          {"threshold", model.threshold()},
          {"events", events},
          {"warnings", series.notes}};
}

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
  const std::optional<Delay>& lead = evaluation.mean_lead;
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
                {"mean_lead_rows", lead ? Json(lead->rows) : Json()},
                {"mean_lead_seconds", lead ? or_null(lead->seconds) : Json()},
                {"false_events", evaluation.false_events},
                {"false_events_per_day", or_null(evaluation.false_events_per_day)},
                {"blame_hit_rate", or_null(blame.hit_rate)},
                {"causes_judged", blame.scored_causes},
                {"detectors", std::move(detectors)},
                {"incidents", std::move(incidents)}};
  document.update(detection);
  return document;
}

}  // namespace mscred
