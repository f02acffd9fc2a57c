#include "sensors/evaluation/evaluation.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace mscred {
namespace {

RankingQuality judge_ranking(std::span<const std::uint8_t> labels, std::vector<float> scores,
                             size_t vus_buffer) {
  std::ranges::replace_if(scores, [](float score) { return std::isnan(score); }, 0.0F);
  return {average_precision(labels, scores), vus_pr(labels, scores, vus_buffer)};
}

Delay delay_between(size_t from, size_t to, const Timeline& times) {
  Delay delay{.rows = static_cast<double>(to - from)};
  if (has_dates(times.kind)) {
    delay.seconds = ticks_between(times.ticks[from], times.ticks[to]) / 1e9;
  }
  return delay;
}

std::vector<IncidentOutcome> judge_incidents(std::span<const RowRange> incidents,
                                             std::span<const Event> events,
                                             std::span<const std::uint8_t> alarms,
                                             const Timeline& times) {
  std::vector<size_t> starts(events.size());
  std::ranges::transform(events, starts.begin(), &Event::start);
  std::ranges::sort(starts);
  std::vector<IncidentOutcome> outcomes;
  for (const RowRange rows : incidents) {
    const auto inside = alarms.subspan(rows.first, rows.last - rows.first + 1);
    IncidentOutcome outcome{.rows = rows, .has_alarm = std::ranges::max(inside) != 0};
    const auto start = std::ranges::lower_bound(starts, rows.first);
    if (start != starts.end() && *start <= rows.last + kLateRows) {
      outcome.delay = delay_between(rows.first, *start, times);
    }
    outcomes.push_back(outcome);
  }
  return outcomes;
}

std::optional<size_t> incident_of(const Event& event, std::span<const RowRange> incidents) {
  const auto begun = static_cast<size_t>(
      std::ranges::upper_bound(incidents, event.start, {}, &RowRange::first) - incidents.begin());
  if (begun == 0 || event.start > incidents[begun - 1].last + kLateRows) return std::nullopt;
  return begun - 1;
}

/// Credits each incident that the event warns of, and returns the first.
std::optional<size_t> credit_warning(const Event& event, const Timeline& times,
                                     Evaluation& evaluation) {
  std::optional<size_t> first;
  for (size_t i = 0; evaluation.horizon > 0 && i < evaluation.incidents.size(); ++i) {
    IncidentOutcome& incident = evaluation.incidents[i];
    const size_t onset = incident.rows.first;
    if (onset <= event.start) continue;
    const double gap = ticks_between(times.tick(event.end), times.tick(onset));
    if (gap > static_cast<double>(evaluation.horizon)) break;
    const Delay lead = delay_between(event.start, onset, times);
    if (!incident.lead || lead.rows > incident.lead->rows) incident.lead = lead;
    incident.delay = delay_between(onset, onset, times);
    if (!first) first = i;
  }
  return first;
}

std::optional<Delay> mean_of(std::span<const IncidentOutcome> incidents,
                             std::optional<Delay> IncidentOutcome::* length) {
  Delay total;
  double count = 0;
  for (const IncidentOutcome& incident : incidents) {
    const std::optional<Delay>& own = incident.*length;
    if (!own) continue;
    ++count;
    total.rows += own->rows;
    if (own->seconds) total.seconds = total.seconds.value_or(0) + *own->seconds;
  }
  if (count == 0) return std::nullopt;
  total.rows /= count;
  if (total.seconds) *total.seconds /= count;
  return total;
}

void sum_up_incidents(Evaluation& evaluation) {
  for (const IncidentOutcome& incident : evaluation.incidents) {
    if (incident.has_alarm) ++evaluation.incidents_with_alarm;
    if (incident.delay) ++evaluation.incidents_caught;
  }
  evaluation.mean_delay = mean_of(evaluation.incidents, &IncidentOutcome::delay);
  evaluation.mean_lead = mean_of(evaluation.incidents, &IncidentOutcome::lead);
}

}  // namespace

bool has_scores(const MemberScores& member) {
  return std::ranges::any_of(member.scores, [](float score) { return score > 0; });
}

Evaluator::Evaluator(std::vector<std::uint8_t> labels,
                     std::optional<std::vector<KnownCause>> causes)
    : labels_(std::move(labels)),
      alarms_(labels_.size()),
      has_data_(labels_.size(), true),
      has_causes_(causes.has_value()) {
  if (!causes) return;
  for (KnownCause& cause : *causes) blame_.push_back({.cause = std::move(cause)});
  std::ranges::sort(blame_, {}, [](const BlameSum& sum) { return sum.cause.rows.first; });
}

void Evaluator::add(const RowScore& score) {
  alarms_[score.row] = score.alarm ? 1 : 0;
  has_data_[score.row] = score.status != Status::no_data;
  if (score.status == Status::no_data || score.status == Status::off) ++idle_rows_;
  if (score.status != Status::ok) return;
  while (first_open_ < blame_.size() && blame_[first_open_].cause.rows.last < score.row) {
    ++first_open_;
  }
  for (auto& [cause, by_signal] : std::span(blame_).subspan(first_open_)) {
    if (cause.rows.first > score.row) break;
    if (cause.rows.last < score.row) continue;
    by_signal.resize(score.contributions.size());
    std::ranges::transform(by_signal, score.contributions, by_signal.begin(), std::plus());
  }
}

BlameQuality Evaluator::judge_blame() const {
  BlameQuality quality{.causes = blame_.size()};
  double total = 0;
  for (const auto& [cause, by_signal] : blame_) {
    if (by_signal.empty()) continue;
    ++quality.scored_causes;
    total += blame_hit_rate(by_signal, cause.signals);
  }
  if (quality.scored_causes > 0) {
    quality.hit_rate = total / static_cast<double>(quality.scored_causes);
  }
  return quality;
}

Evaluation Evaluator::evaluate(const Detection& detection, const Timeline& times, size_t vus_buffer,
                               std::int64_t horizon) const {
  const std::vector<RowRange> incidents = incidents_of(labels_);
  const auto with_data = [&]<class T>(const std::vector<T>& by_row) {
    std::vector<T> kept;
    for (size_t row = 0; row < by_row.size(); ++row) {
      if (has_data_[row]) kept.push_back(by_row[row]);
    }
    return kept;
  };
  const std::vector<std::uint8_t> labels = with_data(labels_);
  Evaluation evaluation{.rows = count_rows(labels, with_data(alarms_)),
                        .ranking = judge_ranking(labels, with_data(detection.scores), vus_buffer),
                        .vus_buffer = vus_buffer,
                        .incidents = judge_incidents(incidents, detection.events, alarms_, times),
                        .horizon = horizon};
  if (detection.members.size() > 1) {
    for (const MemberScores& member : detection.members) {
      if (!has_scores(member)) continue;
      evaluation.members.push_back(
          {member.name, judge_ranking(labels, with_data(member.scores), vus_buffer)});
    }
  }
  for (const Event& event : detection.events) {
    std::optional<size_t> incident = incident_of(event, incidents);
    // The alarm of one incident is no foresight of the next.
    if (!incident) incident = credit_warning(event, times, evaluation);
    if (!incident) ++evaluation.false_events;
    evaluation.event_incidents.push_back(incident);
  }
  sum_up_incidents(evaluation);
  // The time that the logger or the machine was off could raise no event.
  const double days =
      static_cast<double>(labels_.size() - idle_rows_) * times.step_seconds() / 86'400;
  if (days > 0)
    evaluation.false_events_per_day = static_cast<double>(evaluation.false_events) / days;
  if (has_causes_) evaluation.blame = judge_blame();
  return evaluation;
}

}  // namespace mscred
