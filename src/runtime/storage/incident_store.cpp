#include "runtime/storage/incident_store.h"

#include <fmt/format.h>

#include "core/lists.h"
#include "runtime/errors.h"

namespace mscred::runtime {
namespace {

constexpr const char* kSelectIncidents =
    "SELECT incidents.*, name FROM incidents JOIN streams ON streams.id = stream ";

Json incident_at(const Cursor& row) {
  constexpr size_t kCauses = 3;
  const auto kind = static_cast<TimeKind>(row.integer("time_kind"));
  const Json diagnosis = Json::parse(row.text("diagnosis"));
  Json causes = Json::array();
  for (const Json& part : diagnosis.at("blame")) {
    if (causes.size() < kCauses) causes.push_back(part.at("signal"));
  }
  Json incident{
      {"id", row.integer("id")},
      {"stream", row.text("name")},
      {"kind", row.text("kind")},
      {"event_kind", diagnosis.value("event_kind", Json())},
      {"severity", name_of(static_cast<Severity>(row.integer("severity")))},
      {"open", row.is_null("closed")},
      {"start", time_text(row.integer("start"), kind)},
      {"end", time_text(row.integer("end"), kind)},
      {"peak_time", time_text(row.integer("peak"), kind)},
      {"start_at", chart_time(row.integer("start"), kind)},
      {"end_at", chart_time(row.integer("end"), kind)},
      {"peak_at", chart_time(row.integer("peak"), kind)},
      {"dated", has_dates(kind)},
      {"peak_score", row.is_null("peak_score")
                         ? Json()
                         : Json(shortest(static_cast<float>(row.real("peak_score"))))},
      {"opened", instant_text(row.integer("opened"))},
      {"closed", row.is_null("closed") ? Json() : Json(instant_text(row.integer("closed")))},
      {"acknowledged_by",
       row.is_null("acknowledged_by") ? Json() : Json(row.text("acknowledged_by"))},
      {"false_alarm", row.integer("false_alarm") != 0},
      {"accepted_by", row.is_null("accepted_by") ? Json() : Json(row.text("accepted_by"))},
      {"past", row.integer("past") != 0},
      {"provisional", row.integer("provisional") != 0},
      {"withdrawn", row.integer("withdrawn") != 0},
      {"silenced", row.is_null("silenced") ? Json() : Json(row.text("silenced"))},
      {"causes", causes}};
  for (const char* key : {"summary", "blame", "first_mover", "pairs"})
    incident[key] = diagnosis.at(key);
  if (row.is_null("source")) return incident;
  incident["source"] = row.text("source").empty() ? Json() : Json(row.text("source"));
  for (const char* key : {"causes", "records", "classes"}) incident[key] = diagnosis.at(key);
  return incident;
}

std::vector<Anomaly> anomalies_at(Cursor& row) {
  std::vector<Anomaly> anomalies;
  while (row.next()) {
    anomalies.push_back(
        {.id = row.integer("id"),
         .onset = row.optional("onset").value_or(row.integer("start")),
         .start = row.integer("start"),
         .end = row.integer("end"),
         .severity = static_cast<Severity>(row.integer("severity")),
         .peak_score = row.real("peak_score"),
         .diagnosis = Json::parse(row.text("diagnosis")),
         .is_open = row.is_null("closed"),
         .is_past = row.integer("past") != 0,
         .is_provisional = row.integer("provisional") != 0,
         .is_withdrawn = row.integer("withdrawn") != 0,
         .is_acknowledged = !row.is_null("acknowledged_by"),
         .is_false = row.integer("false_alarm") != 0,
         .is_accepted = !row.is_null("accepted_by"),
         .silenced = row.text("silenced"),
         .lesson = row.is_null("lesson") ? Json() : Json::parse(row.text("lesson"))});
  }
  return anomalies;
}

template <class... Values>
std::vector<Anomaly> select_anomalies(Sql& sql, const char* rest, const Values&... values) {
  Cursor row = sql.query(
      std::string("SELECT * FROM incidents WHERE stream = ?1 AND kind = 'anomaly' AND ") + rest,
      values...);
  return anomalies_at(row);
}

}  // namespace

std::string Anomaly::leader() const {
  const Json& blame = diagnosis.at("blame");
  return blame.empty() ? "" : blame[0].at("signal").get<std::string>();
}

std::vector<std::string> Anomaly::suspects() const {
  std::vector<std::string> names;
  const Json& blame = diagnosis.at("blame");
  for (const Json& part : blame) {
    if (part.at("share") >= kFairShare * blame[0].at("share").get<double>())
      names.push_back(part.at("signal"));
  }
  return names;
}

std::int64_t add_incident(Sql& sql, const RowSource& source, const std::string& kind,
                          std::int64_t start) {
  return sql.insert(R"(INSERT INTO incidents (stream, kind, severity, time_kind, start, end, peak,
      diagnosis, moment, opened, of_young_model) VALUES (?1, ?2, 0, ?3, ?4, ?4, ?4, 'null', ?5, ?6, ?7))",
                    source.stream, kind, source.kind, start, moment_of(start, source.kind),
                    seconds_now(), source.is_young);
}

void update_incident(Sql& sql, std::int64_t id, const IncidentFacts& facts) {
  // A later model knows less of how the fault began.
  sql.run(R"(UPDATE incidents SET severity = ?1, start = ?2, end = ?3, peak = ?4, peak_score = ?5,
               diagnosis = ?6, source = ?7, found = ?8, provisional = of_young_model AND ?10,
               onset = iif(start = ?2, ifnull(onset, ?9), ?9),
               moment = iif(time_kind IN (?11, ?12), ?2 / ?13, moment) WHERE id = ?14)",
          facts.severity, facts.start, facts.end, facts.peak, facts.peak_score,
          json_text(facts.diagnosis), facts.source,
          facts.source ? std::optional(seconds_now()) : std::nullopt, facts.onset, facts.is_lasting,
          TimeKind::local, TimeKind::utc, kTicksPerUnit, id);
}

void end_gap(Sql& sql, std::int64_t stream, const char* kind, std::int64_t time) {
  sql.run("UPDATE incidents SET end = ? WHERE stream = ? AND closed IS NULL AND kind = ?", time,
          stream, kind);
}

void mark_closed(Sql& sql, std::int64_t id) {
  sql.run("UPDATE incidents SET closed = ? WHERE id = ?", seconds_now(), id);
}

void mark_open(Sql& sql, std::int64_t id) {
  sql.run("UPDATE incidents SET closed = NULL WHERE id = ?", id);
}

void mark_past(Sql& sql, std::int64_t id, bool is_past) {
  sql.run("UPDATE incidents SET past = ? WHERE id = ?", is_past, id);
}

void mark_withdrawn(Sql& sql, std::int64_t id, bool is_withdrawn) {
  sql.run("UPDATE incidents SET withdrawn = ? WHERE id = ?", is_withdrawn, id);
}

void mark_silenced(Sql& sql, std::int64_t id, const std::string& cause) {
  sql.run("UPDATE incidents SET silenced = nullif(?, '') WHERE id = ?", cause, id);
}

Json announced_of(Sql& sql, std::int64_t id) {
  const Json text = sql.object("SELECT announced FROM incidents WHERE id = ?", id).front();
  return text.is_null() ? Json() : Json::parse(text.get<std::string>());
}

void store_announced(Sql& sql, std::int64_t id, const Json& announced) {
  sql.run("UPDATE incidents SET announced = ? WHERE id = ?", json_text(announced), id);
}

std::optional<Anomaly> open_anomaly(Sql& sql, std::int64_t stream, std::int64_t start) {
  std::vector<Anomaly> found =
      select_anomalies(sql, "closed IS NULL AND start = ?2", stream, start);
  return found.empty() ? std::nullopt : std::optional(std::move(found[0]));
}

std::vector<Anomaly> anomalies_since(Sql& sql, std::int64_t stream, std::int64_t after,
                                     std::span<const std::int64_t> starts) {
  return select_anomalies(sql, R"(id IN (
        SELECT id FROM incidents WHERE stream = ?1 AND closed IS NULL UNION
        SELECT id FROM incidents WHERE stream = ?1 AND start > ?2 UNION
        SELECT id FROM incidents WHERE stream = ?1 AND start IN (SELECT value FROM json_each(?3)))
      AND NOT is_void ORDER BY withdrawn, id)",
                          stream, after, json_text(starts));
}

std::vector<Anomaly> false_alarms(Sql& sql, std::int64_t stream) {
  return select_anomalies(sql, "false_alarm = 1 ORDER BY id DESC LIMIT 200", stream);
}

std::vector<Anomaly> all_anomalies(Sql& sql, const RowSource& source) {
  return select_anomalies(sql, "time_kind = ?2 AND NOT withdrawn AND NOT is_void ORDER BY start",
                          source.stream, source.kind);
}

std::vector<std::int64_t> learnt_accepted_starts(Sql& sql, std::int64_t stream) {
  return mapped(select_anomalies(sql, "accepted_by IS NOT NULL AND lesson IS NOT NULL", stream),
                &Anomaly::start);
}

bool awaits_learning(Sql& sql, std::int64_t stream) {
  return !select_anomalies(
              sql, "accepted_by IS NOT NULL AND lesson IS NULL AND NOT withdrawn AND NOT is_void",
              stream)
              .empty();
}

void store_lesson(Sql& sql, std::int64_t id, const Json& lesson) {
  sql.run("UPDATE incidents SET lesson = ? WHERE id = ?", json_text(lesson), id);
}

bool has_anomaly_in(Sql& sql, std::int64_t stream, TimeSpan span) {
  return sql
      .integer(R"(SELECT 1 FROM incidents WHERE stream = ?1 AND kind = 'anomaly' AND NOT withdrawn
                    AND start <= ?3 AND (start > ?2 OR peak > ?2 AND peak <= ?3))",
               stream, span.after, span.until)
      .has_value();
}

void void_anomalies_after(Sql& sql, std::int64_t stream, std::int64_t time) {
  sql.run("UPDATE incidents SET is_void = 1 WHERE stream = ? AND start > ?", stream, time);
}

Json open_incident_for(Sql& sql, std::int64_t stream, const Finding& finding) {
  return sql.object(
      "SELECT * FROM incidents WHERE source = ? AND stream = ? AND kind = ? AND closed IS NULL",
      finding.source, stream, finding.kind);
}

std::optional<std::int64_t> next_open_incident(Sql& sql, std::int64_t stream, const char* kind) {
  return sql.integer("SELECT id FROM incidents WHERE stream = ? AND closed IS NULL AND kind = ?",
                     stream, kind);
}

std::vector<std::string> streams_of_open_outages(Sql& sql) {
  std::vector<std::string> names;
  Cursor row = sql.query(R"(SELECT name FROM incidents INDEXED BY open_incidents
      JOIN streams ON streams.id = stream WHERE closed IS NULL AND kind = 'source')");
  while (row.next()) names.push_back(row.text("name"));
  return names;
}

std::optional<std::int64_t> next_quiet_incident(Sql& sql, std::int64_t stream) {
  return sql.integer("SELECT id FROM incidents WHERE stream = ? AND closed IS NULL AND found < ?",
                     stream, seconds_now() - kQuietSeconds);
}

Json incident_json(Sql& sql, std::int64_t id) {
  Cursor row = sql.query(std::string(kSelectIncidents) + "WHERE incidents.id = ?", id);
  if (!row.next()) not_found(fmt::format("incident {}", id));
  return incident_at(row);
}

void add_to_timeline(Sql& sql, std::int64_t incident, const char* what, const std::string& text,
                     const std::optional<std::string>& who) {
  sql.run("INSERT INTO timeline VALUES (NULL, ?, ?, ?, ?, ?)", incident, seconds_now(), what, who,
          text);
}

Json incident_page(Sql& sql, const IncidentQuery& query, size_t limit) {
  Cursor rows = sql.query(std::string(kSelectIncidents) + R"(
      WHERE ifnull(name = ?, 1) AND ifnull((closed IS NOT NULL) = ?, 1) AND severity >= ifnull(?, 0)
        AND ifnull(kind = ?, 1) AND ifnull((acknowledged_by IS NOT NULL) = ?, 1)
        AND (NOT withdrawn OR acknowledged_by IS NOT NULL OR EXISTS (
          SELECT 1 FROM timeline WHERE incident = incidents.id AND what = 'note'))
        AND incidents.id < ifnull(?, 1e19) ORDER BY incidents.id DESC)",
                          query.stream, query.closed, query.least_severity, query.kind,
                          query.acknowledged, query.before);
  return page_of(rows, "incidents", limit, incident_at);
}

Json incidents_to_show(Sql& sql, std::int64_t stream, std::optional<std::int64_t> id) {
  Json incidents = Json::array();
  Cursor row = sql.query(
      std::string(kSelectIncidents) +
          "WHERE stream = ? AND ifnull(incidents.id = ?, closed IS NULL AND kind = 'anomaly')",
      stream, id);
  while (row.next()) incidents.push_back(incident_at(row));
  return incidents;
}

Json count_anomalies(Sql& sql, const std::string& stream) {
  return sql.object(R"(SELECT count(*) AS incidents, ifnull(sum(false_alarm), 0) AS false_alarms
      FROM streams JOIN incidents ON stream = streams.id 
      WHERE name = ? AND kind = 'anomaly' AND NOT withdrawn)",
                    stream);
}

OpenIncidents count_open_incidents(Sql& sql, std::int64_t stream) {
  const Json open = sql.object(R"(SELECT count(*) AS count, total(kind = 'silence') AS silences,
                                    total(kind = 'sensor') AS sensors
                                  FROM incidents WHERE stream = ? AND closed IS NULL)",
                               stream);
  return {open.at("count"), open.at("silences") > 0, open.at("sensors") > 0};
}

std::optional<ReportOrder> report_order(Sql& sql, std::int64_t id) {
  Cursor row =
      sql.query(std::string(kSelectIncidents) + "WHERE incidents.id = ? AND kind = 'anomaly'", id);
  if (!row.next()) return std::nullopt;
  const Event event{.peak_score = static_cast<float>(row.real("peak_score")),
                    .severity = static_cast<Severity>(row.integer("severity"))};
  return ReportOrder{row.text("name"),
                     {event, row.integer("start"), row.integer("end"), row.integer("peak")},
                     Json::parse(row.text("diagnosis"))};
}

Json timeline_json(Sql& sql, std::int64_t incident) {
  return sql.objects(R"(SELECT created AS "when:instant", what, who, text FROM timeline
                             WHERE incident = ? ORDER BY id)",
                     incident);
}

void acknowledge(Sql& sql, std::int64_t id, bool acknowledged, const std::string& who) {
  if (sql.run(
          "UPDATE incidents SET acknowledged_by = ? WHERE id = ? AND (acknowledged_by IS NULL) = ?",
          acknowledged ? std::optional(who) : std::nullopt, id, acknowledged) > 0)
    add_to_timeline(sql, id, acknowledged ? "acknowledged" : "unacknowledged", "", who);
}

void mark_false_alarm(Sql& sql, std::int64_t id, bool is_false, const std::string& who) {
  if (sql.run("UPDATE incidents SET false_alarm = ?1 WHERE id = ?2 AND false_alarm != ?1", is_false,
              id) > 0)
    add_to_timeline(sql, id, is_false ? "marked_false" : "marked_real", "", who);
}

std::int64_t mark_accepted(Sql& sql, std::int64_t id, const std::string& who) {
  if (sql.run("UPDATE incidents SET accepted_by = ?, lesson = NULL WHERE id = ? AND accepted_by IS "
              "NULL",
              who, id) > 0)
    add_to_timeline(sql, id, "accepted", "", who);
  return sql.integer("SELECT stream FROM incidents WHERE id = ?", id).value_or(0);
}

void drop_marks(Sql& sql, std::int64_t id) {
  if (sql.run(
          R"(UPDATE incidents SET false_alarm = 0, accepted_by = NULL WHERE id = ? AND kind = 'anomaly'
                   AND lesson IS NULL AND (false_alarm OR accepted_by IS NOT NULL))",
          id) > 0)
    add_to_timeline(sql, id, "marked_real", "It has grown worse since it was judged harmless.");
}

void unmark_accepted(Sql& sql, std::int64_t id, const std::string& who) {
  if (sql.run("UPDATE incidents SET accepted_by = NULL, lesson = NULL WHERE id = ? AND accepted_by "
              "IS NOT NULL",
              id) > 0)
    add_to_timeline(sql, id, "marked_real", "It is no longer accepted.", who);
}

}  // namespace mscred::runtime
