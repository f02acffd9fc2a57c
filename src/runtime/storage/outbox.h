#pragma once

// Alerts are queued in the transaction that changes their incident, so none is lost or doubled.

#include "runtime/storage/sql.h"

namespace mscred::runtime {

/// The rest of a backlog may disprove an incident, so its alert waits a moment.
inline constexpr int kPastAlertSeconds = 3;

/// For an incident that has opened or worsened. To a rule that has not heard of it, it has opened.
/// Of one that is over, a rule hears only once.
inline void queue_open_alerts(Sql& sql, const Json& incident, const std::string& news) {
  sql.run(R"(INSERT INTO alerts (rule, incident, event, subject, news, created, next_attempt)
             SELECT rules.id, ?1,
               iif(EXISTS (SELECT 1 FROM alerts WHERE incident = ?1 AND rule = rules.id), 'worsened', 'opened'),
               ?2, ?3, ?4, ?4 + iif(past, ?6, 0)
             FROM rules, incidents WHERE incidents.id = ?1 AND enabled AND fires_on IS NULL
               AND incidents.severity >= rules.severity AND (?5 = rules.stream OR ?5 GLOB rules.stream)
               AND silenced IS NULL AND (NOT past AND closed IS NULL
                 OR NOT EXISTS (SELECT 1 FROM alerts WHERE incident = ?1 AND rule = rules.id)))",
          incident.at("id").get<std::int64_t>(), json_text(incident), news, seconds_now(),
          incident.at("stream").get<std::string>(), kPastAlertSeconds);
}

/// The open ones that a rule covers, but has not heard of, as it is new or has changed.
inline Json unheard_incidents(Sql& sql, std::int64_t rule) {
  return sql.objects(R"(SELECT incidents.id FROM incidents INDEXED BY open_incidents
      JOIN streams ON streams.id = incidents.stream JOIN rules ON rules.id = ?
      WHERE closed IS NULL AND NOT past AND silenced IS NULL AND NOT false_alarm AND enabled
        AND fires_on IS NULL AND incidents.severity >= rules.severity
        AND (streams.name = rules.stream OR streams.name GLOB rules.stream)
        AND NOT EXISTS (SELECT 1 FROM alerts WHERE incident = incidents.id AND rule = rules.id))",
                     rule);
}

/// To the rules that have heard of it. It must not pass for an all-clear while another is open.
inline void queue_closing_alerts(Sql& sql, const Json& incident, const std::string& news) {
  sql.run(R"(INSERT INTO alerts (rule, incident, event, subject, news, created, next_attempt)
             SELECT id, ?1, 'closed', ?2,
               nullif(trim(?4 || ' ' || ifnull((SELECT 'Incident ' || min(other.id) || ' is still open.' FROM incidents AS other
                JOIN incidents AS own USING (stream) WHERE own.id = ?1 AND other.closed IS NULL), '')), ''),
               ?3, ?3 FROM rules
             WHERE enabled AND id IN (SELECT rule FROM alerts WHERE incident = ?1)
               AND NOT (SELECT past AND NOT withdrawn FROM incidents WHERE id = ?1))",
          incident.at("id").get<std::int64_t>(), json_text(incident), seconds_now(), news);
}

/// Of an incident that is withdrawn, those that no attempt has been made to send.
inline void drop_unsent_alerts(Sql& sql, std::int64_t incident) {
  sql.run(
      "DELETE FROM alerts WHERE incident = ? AND state = 'pending' AND attempts = 0 AND "
      "next_attempt > ?",
      incident, seconds_now());
}

/// The open ones that nobody has seen to, and whose last alert came before that instant.
inline Json unattended_incidents(Sql& sql, std::int64_t before) {
  return sql.objects(R"(SELECT id FROM incidents INDEXED BY open_incidents
      WHERE closed IS NULL AND acknowledged_by IS NULL AND accepted_by IS NULL AND silenced IS NULL
        AND NOT false_alarm AND NOT past AND NOT EXISTS (
          SELECT 1 FROM mutes JOIN streams ON streams.id = mutes.stream
          WHERE mutes.stream = incidents.stream AND mutes.start <= head AND ifnull(mutes.end > head, 1)
            AND ifnull(signal = json_extract(diagnosis, '$.blame[0].signal'), signal IS NULL)) AND (
          SELECT max(created) <= ? AND NOT max(state = 'pending') FROM alerts
          JOIN rules ON rules.id = rule WHERE incident = incidents.id AND enabled))",
                     before);
}

/// To the rules that have heard of it.
inline void queue_reminders(Sql& sql, const Json& incident) {
  sql.run(R"(INSERT INTO alerts (rule, incident, event, subject, created, next_attempt)
             SELECT id, ?1, 'reminder', ?2, ?3, ?3 FROM rules
             WHERE enabled AND id IN (SELECT rule FROM alerts WHERE incident = ?1))",
          incident.at("id").get<std::int64_t>(), json_text(incident), seconds_now());
}

/// For one rule. A "test" and a "response" are of no incident.
inline void queue_message(Sql& sql, std::int64_t rule, const char* event, const Json& subject,
                          std::optional<std::int64_t> incident = {}) {
  sql.run(R"(INSERT INTO alerts (rule, event, subject, created, next_attempt, incident)
             VALUES (?1, ?2, ?3, ?4, ?4, ?5))",
          rule, event, json_text(subject), seconds_now(), incident);
}

inline void cancel_alerts(Sql& sql, std::int64_t rule, const char* reason) {
  sql.run(
      "UPDATE alerts SET state = 'failed', error = ?, next_attempt = NULL WHERE rule = ? AND state "
      "= 'pending'",
      reason, rule);
}

/// For when its destination may have been mended.
inline void retry_alerts_now(Sql& sql, std::int64_t rule) {
  sql.run("UPDATE alerts SET next_attempt = ? WHERE rule = ? AND state = 'pending'", seconds_now(),
          rule);
}

inline void clear_rule_failure(Sql& sql, std::int64_t rule) {
  sql.run("UPDATE rules SET error = NULL, failing_since = NULL WHERE id = ?", rule);
}

inline std::int64_t pending_alerts(Sql& sql) {
  return sql.integer("SELECT count(*) FROM alerts WHERE state = 'pending'").value_or(0);
}

/// With their rules' fields. A rule's oldest alone is due, so that no closing overtakes its
/// opening.
inline Json due_alerts(Sql& sql, double now, std::optional<std::int64_t> rule = {}) {
  return sql.objects(R"(SELECT alerts.*, name, kind, url, failing_since, EXISTS (
        SELECT 1 FROM incidents WHERE id = incident AND closed AND NOT withdrawn) AS "is_over:flag"
    FROM rules JOIN alerts
      ON alerts.id = (SELECT min(id) FROM alerts WHERE state = 'pending' AND rule = rules.id)
    WHERE ifnull(rules.id = ?, 1) AND next_attempt <= ? AND (enabled OR event = 'test'))",
                     rule, now);
}

inline bool has_pending_alerts(Sql& sql, std::int64_t rule) {
  return sql.integer("SELECT 1 FROM alerts WHERE state = 'pending' AND rule = ?", rule).has_value();
}

/// The open ones that a rule has heard of.
inline Json heard_incidents(Sql& sql, std::int64_t rule) {
  return sql.objects(R"(SELECT id FROM incidents INDEXED BY open_incidents WHERE closed IS NULL
      AND NOT past AND EXISTS (SELECT 1 FROM alerts WHERE incident = incidents.id AND rule = ?))",
                     rule);
}

/// The rule may have been given another URL meanwhile.
inline void store_rule_outcome(Sql& sql, std::int64_t rule, const std::string& url,
                               const std::optional<std::string>& fault) {
  if (!fault) return clear_rule_failure(sql, rule);
  sql.run(R"(UPDATE rules SET error = ?, failing_since = ifnull(failing_since, ?)
             WHERE id = ? AND url = ?)",
          fault, seconds_now(), rule, url);
}

/// For one of `due_alerts`. With no fault it was sent, and with no retry it is given up.
inline void store_attempt(Sql& sql, const Json& alert, const std::optional<std::string>& fault,
                          std::optional<double> retry) {
  sql.run(R"(UPDATE alerts SET state = ?, attempts = attempts + 1, error = ?, next_attempt = ?
             WHERE id = ? AND (state = 'pending' OR ?1 = 'sent'))",
          !fault ? "sent" : (retry ? "pending" : "failed"), fault, retry,
          alert.at("id").get<std::int64_t>());
  store_rule_outcome(sql, alert.at("rule"), alert.at("url"), fault);
}

inline Json list_alerts(Sql& sql) {
  return sql.objects(R"(SELECT alerts.id, name AS rule, incident, event, state, attempts,
      alerts.error, created AS "created:instant", next_attempt AS "next_attempt:instant"
    FROM alerts JOIN rules ON rules.id = alerts.rule ORDER BY alerts.id DESC LIMIT 100)");
}

}  // namespace mscred::runtime
