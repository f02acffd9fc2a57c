#include "runtime/storage/record_store.h"

#include <set>

#include "store/judgement_forms.h"

namespace mscred::runtime {
namespace {

std::optional<std::string> unless_empty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

Json record_fields(Verdict verdict, const std::string& name, float confidence,
                   const std::string& source, const std::string& destination) {
  return {{"verdict", name_of(verdict)},
          {"class", name},
          {"confidence", shortest(confidence)},
          {"source", source.empty() ? Json() : Json(source)},
          {"destination", destination.empty() ? Json() : Json(destination)}};
}

void add_verdicts(Sql& sql, std::int64_t stream, std::span<const JudgedRecord> records,
                  std::int64_t seconds) {
  std::map<std::int64_t, std::array<size_t, kVerdictNames.size()>> buckets;
  for (const JudgedRecord& record : records)
    ++buckets[bucket_of(record.time / kTicksPerUnit, seconds)].at(
        static_cast<size_t>(record.judgement.verdict));
  for (const auto& [moment, counts] : buckets) {
    sql.run(
        R"(INSERT INTO activity VALUES (?1, ?2, ?3, ?4, ?5 + ?6 + ?7 + ?8, 0, ?6 + ?7 + ?8, 0, 0, ?5, ?6, ?7, ?8, 0)
               ON CONFLICT DO UPDATE SET received = ?4, rows = rows + excluded.rows,
                 alarms = alarms + excluded.alarms, passes = passes + ?5, suspects = suspects + ?6,
                 knowns = knowns + ?7, blocks = blocks + ?8)",
        stream, seconds, moment, seconds_now(), counts[0], counts[1], counts[2], counts[3]);
  }
}

/// Runs a query in which `heard` is the talks of the asked stream, source and hours. As in trends,
/// the hours end with the newest record.
Cursor query_talks(Sql& sql, const TalkQuery& query, const char* select) {
  const std::string with = R"(
    WITH chosen AS (SELECT id FROM streams WHERE ifnull(name = ?1, 1)),
    heard AS (SELECT talks.* FROM chosen CROSS JOIN talks ON stream = id WHERE ifnull(source = ?2, 1)
      AND hour >= (SELECT max((SELECT max(hour) FROM talks WHERE stream = id)) - ?3 FROM chosen)) )";
  return sql.query(with + select, query.stream, query.source, kHour * query.hours);
}

}  // namespace

void store_records(Sql& sql, std::int64_t stream, std::span<const JudgedRecord> records,
                   const ClassifierModel& classifier) {
  const std::int64_t now = seconds_now();
  for (const JudgedRecord& record : records) {
    const Judgement& judgement = record.judgement;
    const auto causes = record.flagged()
                            ? std::optional(json_text(cause_names(judgement, classifier)))
                            : std::nullopt;
    sql.run("INSERT INTO rows VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)", stream,
            record.time, judgement.novelty, record.flagged(), Status::ok, causes, now,
            judgement.verdict, classifier.classes[judgement.class_index], judgement.confidence,
            unless_empty(record.source), unless_empty(record.destination));
    if (record.source.empty()) continue;
    sql.run(R"(INSERT INTO talks VALUES (?1, ?2, ?3, ?4, ?5, 1, ?6)
               ON CONFLICT DO UPDATE SET received = ?5, records = records + 1, flagged = flagged + ?6)",
            stream, bucket_of(record.time / kTicksPerUnit, kHour), record.source,
            record.destination, now, record.flagged());
  }
  for (const std::int64_t seconds : kActivitySeconds) add_verdicts(sql, stream, records, seconds);
}

std::string load_window_state(Sql& sql, std::int64_t stream) {
  Cursor row = sql.query("SELECT state FROM window_states WHERE stream = ?", stream);
  return row.next() ? row.text("state") : "";
}

void store_window_state(Sql& sql, std::int64_t stream, const std::string& state) {
  sql.run("REPLACE INTO window_states VALUES (?, ?)", stream, Blob::of(state));
}

Json charted_record(const JudgedRecord& record, const ClassifierModel& classifier) {
  const Judgement& judgement = record.judgement;
  RowResult result{record.time, judgement.novelty, record.flagged(), Status::ok};
  if (result.alarm) result.causes = cause_names(judgement, classifier);
  Json json = charted_result(result, TimeKind::utc);
  json.update(record_fields(judgement.verdict, classifier.classes[judgement.class_index],
                            judgement.confidence, record.source, record.destination));
  return json;
}

Json record_fields_at(const Cursor& row) {
  if (row.is_null("verdict")) return Json::object();
  return record_fields(static_cast<Verdict>(row.integer("verdict")), row.text("class"),
                       static_cast<float>(row.real("confidence")), row.text("source"),
                       row.text("destination"));
}

Json hosts_json(Sql& sql, const TalkQuery& query) {
  // Each source's first links come first, so that one scan does not crowd the others out.
  Cursor link = query_talks(sql, query, R"(
      SELECT source, destination, sum(records) AS records, sum(flagged) AS flagged, count(*) OVER () AS total
      FROM heard WHERE destination != '' GROUP BY 1, 2
      ORDER BY row_number() OVER (PARTITION BY source ORDER BY sum(flagged) DESC, sum(records) DESC) > 40,
        source NOT IN (SELECT source FROM chosen CROSS JOIN incidents ON stream = chosen.id WHERE closed IS NULL AND source != ''),
        sum(flagged) = 0, 3 DESC, 1, 2 LIMIT 300)");
  Json links = Json::array();
  std::int64_t total = 0;
  std::set<std::string> addresses;
  while (link.next()) {
    total = link.integer("total");
    links.emplace_back(link.object()).erase("total");
    addresses.insert({link.text("source"), link.text("destination")});
  }
  Json hosts = Json::array();
  for (const std::string& address : addresses) {
    hosts.push_back(sql.object(R"(SELECT ?1 AS address,
          (SELECT id FROM incidents WHERE source = ?1 AND closed IS NULL ORDER BY severity DESC, id DESC) AS incident,
          EXISTS (SELECT 1 FROM holds WHERE address = ?1 AND state = 'blocked') AS "blocked:flag")",
                               address));
  }
  return {{"links", std::move(links)}, {"total_links", total}, {"hosts", std::move(hosts)}};
}

Cursor talks_by_source(Sql& sql, const TalkQuery& query) {
  return query_talks(
      sql, query,
      "SELECT source, sum(records) AS records, sum(flagged) AS flagged FROM heard GROUP BY 1");
}

}  // namespace mscred::runtime
