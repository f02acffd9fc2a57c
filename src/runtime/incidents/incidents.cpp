#include "runtime/incidents/incidents.h"

#include <fmt/format.h>

#include "core/text.h"
#include "runtime/storage/outbox.h"

namespace mscred::runtime {
namespace {

void put_first(Json& causes, const std::string& signal) {
  Json ordered = Json::array({signal});
  for (const Json& cause : causes) {
    if (cause != signal && ordered.size() < causes.size()) ordered.push_back(cause);
  }
  causes = std::move(ordered);
}

}  // namespace

void IncidentBook::announce(const Json& incident, const char* what, const std::string& text) {
  const std::int64_t id = incident.at("id");
  add_to_timeline(sql_, id, what, text);
  if (std::string_view(what) == "closed") {
    // Any other reason than that it is over must be told.
    queue_closing_alerts(sql_, incident, text.starts_with("The last ") ? "" : text);
  } else {
    queue_open_alerts(sql_, incident, text);
  }
  if (changed_.empty() || changed_.back() != id) changed_.push_back(id);
}

void IncidentBook::announce_standing(std::int64_t id, const Standing& standing) {
  const Json before = announced_of(sql_, id);
  if (before.is_null()) {
    store_announced(sql_, id, Announced(standing, seconds_now()).json());
    const Json incident = incident_json(sql_, id);
    return announce(incident, "opened", incident.at("summary"));
  }
  Announced announced(before);
  const Announced::News news = announced.take_news(standing, seconds_now());
  if (announced.json() != before) store_announced(sql_, id, announced.json());
  if (news.text.empty()) return;
  drop_marks(sql_, id);
  Json incident = incident_json(sql_, id);
  if (!news.moved_to.empty()) put_first(incident.at("causes"), news.moved_to);
  announce(incident, "worsened", news.text);
}

void IncidentBook::open_gap(const char* kind, Severity severity, std::int64_t last_time,
                            Json diagnosis) {
  const std::int64_t id = add_incident(sql_, source_, kind, last_time);
  diagnosis.update({{"first_mover", nullptr}, {"pairs", Json::array()}});
  update_incident(sql_, id, {severity, last_time, last_time, last_time, {}, diagnosis});
  announce(incident_json(sql_, id), "opened", diagnosis.at("summary"));
}

void IncidentBook::open_silence(std::int64_t last_time, const std::string& summary) {
  open_gap("silence", Severity::high, last_time, {{"summary", summary}, {"blame", Json::array()}});
}

void IncidentBook::open_dead_sensors(std::int64_t last_time, std::span<const std::string> names) {
  constexpr size_t kMostBlamed = 5;
  Json blame = Json::array();
  for (const std::string& name : names.first(std::min(names.size(), kMostBlamed))) {
    blame.push_back({{"signal", name},
                     {"share", 1.0 / static_cast<double>(names.size())},
                     {"observed", nullptr},
                     {"expected", nullptr}});
  }
  open_gap("sensor", Severity::low, last_time,
           {{"summary", fmt::format("No more readings come from {}.", name_list(names))},
            {"event_kind", name_of(EventKind::sensor)},
            {"blame", blame}});
}

void IncidentBook::close_dead_sensors() {
  close_kind("sensor", "The readings are coming again.");
}

void IncidentBook::close_silence(std::int64_t time) {
  end_gap(sql_, source_.stream, "silence", time);
  close_kind("silence", "Rows are coming again.");
}

void IncidentBook::open_outage(std::int64_t since, const std::string& summary) {
  open_gap("source", Severity::high, since, {{"summary", summary}, {"blame", Json::array()}});
}

void IncidentBook::close_outage(const std::string& reason) {
  end_gap(sql_, source_.stream, "source", seconds_now() * kTicksPerUnit);
  close_kind("source", reason);
}

void IncidentBook::close_all(const std::string& reason) {
  for (const char* kind : {"anomaly", "silence", "sensor", "attack", "suspect", "mix", "host"})
    close_kind(kind, reason);
}

void IncidentBook::close_kind(const char* kind, const std::string& reason) {
  while (const auto id = next_open_incident(sql_, source_.stream, kind)) close(*id, reason);
}

void IncidentBook::close(std::int64_t id, const std::string& reason) {
  mark_closed(sql_, id);
  announce(incident_json(sql_, id), "closed", reason);
}

std::vector<Json> IncidentBook::news() const {
  return mapped(changed_, [&](std::int64_t id) { return incident_json(sql_, id); });
}

void IncidentBook::record(std::span<const Finding> findings) {
  // An attack from thousands of addresses must not send thousands of alerts.
  constexpr std::int64_t kMostOpen = 100;
  std::map<std::string, Finding> crowds;
  bool full = false;
  for (const Finding& finding : findings) {
    const bool is_new = open_incident_for(sql_, source_.stream, finding).is_null();
    full = full || (is_new && count_open_incidents(sql_, source_.stream).count >= kMostOpen);
    if (!full || !is_new) {
      record(finding);
    } else if (const auto [crowd, is_first] = crowds.try_emplace(finding.kind, finding);
               !is_first) {
      crowd->second.absorb(finding);
    }
  }
  for (auto& [kind, crowd] : crowds) {
    crowd.source.clear();
    record(crowd);
  }
}

void IncidentBook::record(const Finding& finding) {
  const auto close_ended = [&](std::int64_t id, const Finding& ended) {
    close(id, fmt::format("The last record was at {}.", time_text(ended.end, source_.kind)));
  };
  const Json known = open_incident_for(sql_, source_.stream, finding);
  Finding whole = known.is_null() ? finding : Finding::restore(known);
  const bool is_history = finding.is_long_before(whole);
  const bool goes_on = !known.is_null() && !is_history && !whole.is_long_before(finding);
  if (goes_on) {
    whole.absorb(finding);
  } else {
    if (!known.is_null() && !is_history) close_ended(known.at("id"), whole);
    whole = finding;
  }
  const std::int64_t id = goes_on ? known.at("id").get<std::int64_t>()
                                  : add_incident(sql_, source_, whole.kind, whole.start);
  update_incident(sql_, id,
                  {whole.severity, whole.start, whole.end, whole.peak, whole.peak_score,
                   whole.diagnosis(), whole.source});
  // An attack is no worse for being novel.
  announce_standing(id, {.severity = whole.severity,
                         .peak_score = whole.kind == "attack" ? 0 : whole.peak_score,
                         .rows = static_cast<std::int64_t>(whole.records)});
  if (!goes_on && is_history) close_ended(id, whole);
}

void IncidentBook::close_quiet() {
  while (const auto id = next_quiet_incident(sql_, source_.stream))
    close(*id, fmt::format("No such record has come for {} min.", kQuietSeconds / kMinute));
}

void remind(Database& database, std::int64_t seconds) {
  const auto unattended = [&](Sql& sql) {
    return unattended_incidents(sql, seconds_now() - seconds);
  };
  if (seconds == 0 || database.read(unattended).empty()) return;
  database.write([&](Sql& sql) {
    for (const Json& incident : unattended(sql))
      queue_reminders(sql, incident_json(sql, incident.at("id")));
  });
}

}  // namespace mscred::runtime
