#include "report/report_data.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "report/base64.h"
#include "report/comparison_data.h"
#include "report/event_detail.h"
#include "report/health_data.h"

namespace mscred {
namespace {

using nlohmann::json;

constexpr size_t kDetailedEvents = 100;

std::string_view kind_name(TimeKind kind) {
  switch (kind) {
    case TimeKind::number:
      return "number";
    case TimeKind::local:
      return "local";
    case TimeKind::utc:
      return "utc";
    case TimeKind::row_number:
      break;
  }
  return "row";
}

/// The steps between rows as runs of (count, step). Steps are in the largest unit that divides
/// them all, which keeps them short when a clock jitters.
json timeline_data(const Timeline& times) {
  const std::vector<std::int64_t>& ticks = times.ticks;
  // Unsigned, as two ticks can be more than 2^63 apart.
  const auto step = [&](size_t row) {
    return static_cast<std::uint64_t>(ticks[row]) - static_cast<std::uint64_t>(ticks[row - 1]);
  };
  std::uint64_t unit = 0;
  for (size_t row = 1; row < ticks.size(); ++row) unit = std::gcd(unit, step(row));
  unit = std::max<std::uint64_t>(unit, 1);

  std::vector<std::uint64_t> runs;
  for (size_t row = 1; row < ticks.size(); ++row) {
    if (runs.empty() || runs.back() != step(row) / unit) {
      runs.insert(runs.end(), {0, step(row) / unit});
    }
    ++runs[runs.size() - 2];
  }
  // As text, since JavaScript's numbers hold only 53 bits.
  return {{"kind", kind_name(times.kind)},
          {"origin", std::to_string(ticks.empty() ? 0 : ticks.front())},
          {"unit", std::to_string(unit)},
          {"runs", runs},
          {"stepSeconds", times.step_seconds()}};
}

/// Without the 17 digits that a double would print.
double rounded(double value, double parts) {
  return std::round(value * parts) / parts;
}

/// Whether it reaches the last score, but for a flicker.
bool is_ongoing(const Detection& detection, const Event& event) {
  constexpr size_t kFlickerRows = 10;
  const auto later = std::span(detection.scores)
                         .subspan(std::min(event.end + 1 + kFlickerRows, detection.scores.size()));
  return std::ranges::all_of(later, [](float score) { return std::isnan(score); });
}

json event_data(const ReportSubject& subject, const Event& event) {
  json blame = json::array();
  for (const Blame& part : event.blame) {
    blame.push_back({part.signal, rounded(part.share, 1e3), part.observed, part.expected});
  }
  const Blame* first = event.first_mover();
  json pairs = json::array();
  for (const BrokenPair& pair : event.pairs) {
    pairs.push_back({pair.first, pair.second, rounded(pair.residual, 1e5)});
  }
  return {{"start", event.start},
          {"end", event.end},
          {"peak", event.peak},
          {"severity", name_of(event.severity)},
          {"kind", name_of(event.kind)},
          {"ongoing", is_ongoing(subject.detection, event)},
          {"course", event_course(subject, event)},
          {"blame", std::move(blame)},
          {"pairs", std::move(pairs)},
          {"suspects", event.suspects().size()},
          {"firstMover", first != nullptr ? json(first->signal) : json()},
          {"summary", event.summary(subject.series.names)}};
}

/// As the scored files state them, or else the training files.
std::vector<std::string> units_of(const ReportSubject& subject) {
  std::vector<std::string> units = subject.series.units;
  units.resize(subject.model.signals.size());
  for (size_t signal = 0; signal < subject.model.units.size(); ++signal) {
    if (units[signal].empty() || units[signal] == kPerStep)
      units[signal] = subject.model.units[signal];
  }
  return units;
}

json events_data(const ReportSubject& subject, Explainer& explainer) {
  const std::vector<Event>& events = subject.detection.events;
  json list = json::array();
  if (events.empty()) return list;
  for (const Event& event : events) list.push_back(event_data(subject, event));

  std::vector<size_t> worst(events.size());
  std::iota(worst.begin(), worst.end(), 0);
  // What is still going on matters however low its peak is.
  std::ranges::sort(worst, {}, [&](size_t i) {
    return std::tuple(!is_ongoing(subject.detection, events[i]), -events[i].peak_score, i);
  });
  worst.resize(std::min(worst.size(), kDetailedEvents));
  std::ranges::sort(worst);
  for (const size_t i : worst) list[i]["detail"] = event_traces(subject, events[i]);
  if (!explainer.pairs().explain) return list;
  for (const size_t i : worst) {
    list[i]["detail"].update(event_heat_maps(
        events[i], explainer.explain(events[i].peak,
                                     events[i].blame.empty() ? 0 : events[i].blame[0].signal)));
  }
  return list;
}

}  // namespace

std::string report_data(const ReportSubject& subject,
                        const std::shared_ptr<const Backend>& backend) {
  const Model& model = subject.model;
  Explainer explainer(model, subject.series, backend);
  const json data{
      {"source", subject.series.source},
      {"notes", subject.series.notes},
      {"model", subject.model_name},
      {"detector", model.settings.detector()},
      {"signals", model.signals},
      {"units", units_of(subject)},
      {"trainingRows", model.record.rows},
      {"windows", explainer.pairs().windows},
      {"span", model.warm_up_rows() + 1},
      {"threshold", model.threshold()},
      {"countAbove", explainer.pairs().count_above},
      {"scoredRows", subject.detection.scored_rows},
      {"alarmRows", subject.detection.alarm_rows},
      {"scores", base64(subject.detection.scores)},
      {"health", health_data(subject)},
      {"members", members_data(subject.detection)},
      {"evaluation", subject.evaluation ? evaluation_data(*subject.evaluation) : json()},
      {"times", timeline_data(subject.series.times)},
      {"events", events_data(subject, explainer)}};
  // A file's name need not be UTF-8.
  return data.dump(-1, ' ', false, json::error_handler_t::replace);
}

}  // namespace mscred
