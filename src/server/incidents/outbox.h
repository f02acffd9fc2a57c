#pragma once

// Alerts are queued in the transaction that changes their incident, so none is lost or doubled.

#include "server/storage/sql.h"

namespace mscred::server {

inline constexpr std::int64_t kMostRules = 200;

/// Queues what the rules owe for an incident as it stands now, and have not queued before.
inline void queue_alerts(Sql& sql, std::int64_t id, const Json& incident) {
  const bool open = incident.at("open");
  const std::string due =
      open ? R"(SELECT rules.id FROM rules, incidents WHERE incidents.id = ?1 AND enabled
                                    AND fires_on IS NULL
                                    AND incidents.severity >= rules.severity
                                    AND (?5 = rules.stream OR ?5 GLOB rules.stream))"
           : R"(SELECT rule FROM alerts JOIN rules ON rules.id = rule
                                    WHERE incident = ?1 AND enabled AND ?5 IS NOT NULL)";
  sql.run(R"(INSERT OR IGNORE INTO alerts (rule, incident, event, subject, created, next_attempt)
             SELECT *, ?1, ?2, ?3, ?4, ?4 FROM ()" +
              due + ")",
          id, open ? "opened" : "closed", json_text(incident), seconds_now(),
          incident.at("stream").get<std::string>());
}

/// One that is of no incident: a "test" or a "response".
inline void queue_message(Sql& sql, std::int64_t rule, const char* event, const Json& subject) {
  sql.run(
      "INSERT INTO alerts (rule, event, subject, created, next_attempt) VALUES (?1, ?2, ?3, ?4, "
      "?4)",
      rule, event, json_text(subject), seconds_now());
}

inline void cancel_alerts(Sql& sql, std::int64_t rule, const char* reason) {
  sql.run(
      "UPDATE alerts SET state = 'failed', error = ?, next_attempt = NULL WHERE rule = ? AND state "
      "= 'pending'",
      reason, rule);
}

inline std::int64_t pending_alerts(Sql& sql) {
  return sql.integer("SELECT count(*) AS value FROM alerts WHERE state = 'pending'").value_or(0);
}

}  // namespace mscred::server
