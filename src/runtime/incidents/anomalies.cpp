// How a detector's events become incidents, live and after a rescoring.

#include <fmt/format.h>

#include "core/lists.h"
#include "runtime/incidents/diagnosis.h"
#include "runtime/incidents/incidents.h"
#include "runtime/storage/mute_store.h"
#include "runtime/storage/outbox.h"

namespace mscred::runtime {
namespace {

// A fault is there a few rows before its first alarm.
constexpr std::int64_t kRowsBeforeAlarm = 10;
// An incident is like a false alarm unless it is this many times as high, as far off or as long.
constexpr double kLikeSize = 1.5;
constexpr double kLikeLength = 3;
constexpr double kLikeExtraSteps = 30;
// Late readings may move an event by so much.
constexpr std::int64_t kMovedSteps = 30;

/// Evidence lags behind its fault by about as long as it takes to rise.
std::int64_t onset_of(const StreamEvent& found) {
  const auto rows = 2 * found.live.event.rising_rows + found.source.model->alarm.min_length;
  return found.source.steps_after(found.live.start,
                                  -kRowsBeforeAlarm - static_cast<std::int64_t>(rows));
}

double distance_off(const Json& blame) {
  const Json& observed = blame.at("observed");
  return observed.is_number() && blame.at("expected").is_number()
             ? observed.get<double>() - blame.at("expected").get<double>()
             : 0;
}

bool is_like_false_alarm(const StreamEvent& found, const Json& diagnosis, const Anomaly& known) {
  const LiveEvent& live = found.live;
  const std::vector<std::string> suspects = found.suspects();
  const auto was_suspect = [old = known.suspects()](const auto& one) {
    return is_listed(old, one);
  };
  if (suspects.empty() || suspects[0] != known.leader() ||
      !std::ranges::all_of(suspects, was_suspect) ||
      (live.event.kind == EventKind::sensor) != known.is_of_kind(EventKind::sensor))
    return false;
  const double off = distance_off(diagnosis.at("blame")[0]);
  const double known_off = distance_off(known.diagnosis.at("blame")[0]);
  return off * known_off >= 0 && std::abs(off) <= kLikeSize * std::abs(known_off) &&
         live.event.peak_score <= kLikeSize * known.peak_score &&
         ticks_between(live.start, live.end) <=
             kLikeLength * ticks_between(known.start, known.end) +
                 kLikeExtraSteps * static_cast<double>(found.source.step());
}

/// Why an incident sends no alerts; empty if it does.
std::string silencer_of(Sql& sql, const StreamEvent& found, std::int64_t id,
                        const Json& diagnosis) {
  const std::int64_t stream = found.source.stream;
  const auto is_muted_now = [&](const std::optional<std::string>& signal) {
    return is_muted(sql, stream, signal, found.live.end);
  };
  if (is_muted_now(std::nullopt) && is_muted(sql, stream, std::nullopt, found.live.start))
    return "maintenance";
  const std::vector<std::string> suspects = found.suspects();
  if (!suspects.empty() && std::ranges::all_of(suspects, is_muted_now)) return "muted";
  const auto is_like = [&](const Anomaly& known) {
    return known.id != id && is_like_false_alarm(found, diagnosis, known);
  };
  return std::ranges::any_of(false_alarms(sql, stream), is_like) ? "false_alarm" : "";
}

std::string cause_of_cutting(const Anomaly& known) {
  return known.lesson.is_null() ? "The model was replaced." : "A new model takes it as normal.";
}

/// How well an incident fits an event after a rescoring; 0 if not at all.
int fit_of(const StreamEvent& found, const Anomaly& known) {
  const LiveEvent& live = found.live;
  if ((live.event.kind == EventKind::sensor) != known.is_of_kind(EventKind::sensor)) return 0;
  const std::vector<std::string> suspects = found.suspects();
  const bool has_same_cause = is_listed(suspects, known.leader());
  if (known.start == live.start) return has_same_cause ? 4 : 2;
  if (known.start > found.source.steps_after(live.end, kMovedSteps) ||
      live.start > found.source.steps_after(known.end, kMovedSteps))
    return 0;
  return has_same_cause ? 3 : 1;
}

}  // namespace

std::vector<std::string> StreamEvent::suspects() const {
  return mapped(live.event.suspects(),
                [&](const Blame& part) { return source.model->signals[part.signal]; });
}

bool StreamEvent::is_like(const StreamEvent& other) const {
  const std::vector<std::string> own = suspects();
  return (live.event.kind == EventKind::sensor) == (other.live.event.kind == EventKind::sensor) &&
         !own.empty() && is_listed(other.suspects(), own[0]);
}

void IncidentBook::record(std::span<const StreamEvent> events, std::int64_t past_before,
                          const std::shared_ptr<const Backend>& backend) {
  for (const StreamEvent& found : events) {
    const std::optional<Anomaly> known = open_anomaly(sql_, source_.stream, found.live.start);
    record(found, known ? &*known : nullptr, past_before, backend);
  }
}

void IncidentBook::record(const StreamEvent& found, const Anomaly* known, std::int64_t past_before,
                          const std::shared_ptr<const Backend>& backend) {
  const auto& [live, source, is_cut_short] = found;
  const Event& event = live.event;
  const Anomaly before =
      known != nullptr
          ? *known
          : Anomaly{.id = add_incident(sql_, source, "anomaly", live.start), .is_open = true};
  const std::int64_t id = before.id;
  const Json diagnosis = diagnose(sql_, source, live, before.diagnosis, backend);
  update_incident(sql_, id,
                  {event.severity, live.start, live.end, live.peak, event.peak_score, diagnosis,
                   std::nullopt, onset_of(found), event.kind == EventKind::lasting});
  const bool is_past = live.end < past_before && (known == nullptr || before.is_past);
  const std::string silenced = silencer_of(sql_, found, id, diagnosis);
  if (is_past != before.is_past) mark_past(sql_, id, is_past);
  if (silenced != before.silenced) mark_silenced(sql_, id, silenced);
  if (before.is_withdrawn) {
    mark_withdrawn(sql_, id, false);
    if (!live.open) queue_open_alerts(sql_, incident_json(sql_, id), "");
  }
  if (live.open && !before.is_open) {
    mark_open(sql_, id);
    announce(incident_json(sql_, id), "reopened", "Readings that came late show that it goes on.");
  } else if (live.open && before.is_past && !is_past) {
    announce(incident_json(sql_, id), "worsened", "It is not past, but goes on.");
  } else if (silenced.empty() && !before.silenced.empty()) {
    announce(incident_json(sql_, id), "worsened", "It is no longer silenced.");
  }
  announce_standing(id, standing_of(sql_, source, live));
  if (live.open || !before.is_open) return;
  close(id, is_cut_short
                ? cause_of_cutting(before)
                : fmt::format("The last alarm was at {}.", time_text(live.end, source_.kind)));
}

void IncidentBook::withdraw(const Anomaly& one) {
  const std::string reason = "Readings that came late show no such incident.";
  mark_withdrawn(sql_, one.id, true);
  drop_unsent_alerts(sql_, one.id);
  if (one.is_open) close(one.id, reason);
  if (!one.is_open) queue_closing_alerts(sql_, incident_json(sql_, one.id), reason);
  add_to_timeline(sql_, one.id, "withdrawn", one.is_open ? "" : reason);
  changed_.push_back(one.id);
}

void IncidentBook::reconcile(std::span<const StreamEvent> events, const RescoredEvents& replaced,
                             std::int64_t past_before,
                             const std::shared_ptr<const Backend>& backend) {
  constexpr int kBestFit = 4;
  const std::vector<Anomaly> known =
      anomalies_since(sql_, source_.stream, replaced.after, replaced.open_starts);
  std::vector<const Anomaly*> own(events.size());
  for (int least = kBestFit; least > 0; --least) {
    for (size_t i = 0; i < events.size(); ++i) {
      if (own[i] != nullptr) continue;
      const auto fitting = std::ranges::find_if(known, [&](const Anomaly& one) {
        return fit_of(events[i], one) >= least && !is_listed(own, &one);
      });
      if (fitting != known.end()) own[i] = &*fitting;
    }
  }
  for (size_t i = 0; i < events.size(); ++i) record(events[i], own[i], past_before, backend);
  for (const Anomaly& one : known) {
    if (one.is_withdrawn || is_listed(own, &one)) continue;
    if (one.start <= replaced.after) {
      if (one.is_open) close(one.id, cause_of_cutting(one));
      continue;
    }
    withdraw(one);
  }
}

}  // namespace mscred::runtime
