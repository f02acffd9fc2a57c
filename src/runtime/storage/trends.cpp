#include "runtime/storage/trends.h"

#include "runtime/storage/row_store.h"
#include "sensors/events/event.h"

namespace mscred::runtime {
namespace {

/// For a query of `activity`: a column for each verdict, named as it is.
constexpr const char* kSumVerdicts = R"(
  ifnull(sum(passes), 0) AS pass, ifnull(sum(suspects), 0) AS suspect,
  ifnull(sum(knowns), 0) AS known, ifnull(sum(blocks), 0) AS block )";

struct TrendRange {
  std::int64_t stored_seconds;  ///< of the sums that it is made of
  std::int64_t bucket_seconds;
  std::int64_t buckets;
};

constexpr std::array<TrendRange, 5> kTrendRanges{{{kMinute, kMinute, 60},
                                                  {kHour, kHour, 24},
                                                  {kHour, 6 * kHour, 28},
                                                  {kDay, kDay, 30},
                                                  {kDay, kDay, 365}}};

/// Runs a query in which `chosen`, `sums` and `found` are the streams, activity and incidents of
/// the range, the last two with their `bucket`.
struct TrendQuery {
  Sql& sql;
  TrendRange range;
  std::optional<std::string> stream;
  std::int64_t first = 0;  ///< where the first bucket starts

  Json operator()(const std::string& select) const {
    const std::string with = R"(
      WITH chosen AS (SELECT id, name FROM streams WHERE ifnull(name = ?1, 1)),
      sums AS (SELECT *, (moment - ?2) / ?3 AS bucket FROM chosen CROSS JOIN activity ON stream = id
               WHERE seconds = ?4 AND moment >= ?2 AND moment < ?2 + ?3 * ?5),
      found AS (SELECT name, severity, false_alarm, diagnosis, (moment - ?2) / ?3 AS bucket
                FROM incidents JOIN chosen ON stream = chosen.id
                WHERE moment >= ?2 AND moment < ?2 + ?3 * ?5 AND NOT withdrawn) )";
    return sql.objects(with + select, stream, first, range.bucket_seconds, range.stored_seconds,
                       range.buckets);
  }
};

Json trend_buckets(const TrendQuery& query, const TrendRange& range) {
  Json buckets = Json::array();
  for (std::int64_t i = 0; i < range.buckets; ++i) {
    buckets.push_back({{"at", 1000 * (query.first + i * range.bucket_seconds)},
                       {"rows", 0},
                       {"scored", 0},
                       {"alarms", 0},
                       {"mean_score", nullptr},
                       {"max_score", nullptr},
                       {"health", nullptr},
                       {"verdicts", {{"pass", 0}, {"suspect", 0}, {"known", 0}, {"block", 0}}},
                       {"incidents", {{"low", 0}, {"medium", 0}, {"high", 0}}}});
  }
  for (Json& sums :
       query(R"(SELECT bucket, sum(rows) AS rows, sum(scored) AS scored, sum(alarms) AS alarms,
                               sum(score_sum) / sum(scored) AS mean_score,
                               round(100 - 100 * sum(concern_sum) / sum(scored), 1) AS health,
                               iif(sum(scored), max(score_max), NULL) AS max_score FROM sums GROUP BY bucket)")) {
    Json& bucket = buckets.at(sums.at("bucket").get<size_t>());
    sums.erase("bucket");
    bucket.update(sums);
  }
  for (Json& sums :
       query("SELECT bucket," + std::string(kSumVerdicts) + "FROM sums GROUP BY bucket")) {
    Json& bucket = buckets.at(sums.at("bucket").get<size_t>());
    sums.erase("bucket");
    bucket["verdicts"] = sums;
  }
  for (const Json& found :
       query("SELECT bucket, severity, count(*) AS count FROM found GROUP BY 1, 2")) {
    const std::string severity(name_of(found.at("severity").get<Severity>()));
    buckets.at(found.at("bucket").get<size_t>())["incidents"][severity] = found.at("count");
  }
  return buckets;
}

}  // namespace

Json trends_json(Sql& sql, TrendSpan span, const std::optional<std::string>& stream) {
  const TrendRange& range = kTrendRanges.at(static_cast<size_t>(span));
  const auto newest = sql.integer(
      R"(SELECT max((SELECT max(moment) FROM activity WHERE stream = id AND seconds = ?))
         FROM streams WHERE ifnull(name = ?, 1))",
      range.stored_seconds, stream);
  const std::int64_t last = bucket_of(newest.value_or(seconds_now()), range.bucket_seconds);
  const TrendQuery query{sql, range, stream, last - (range.buckets - 1) * range.bucket_seconds};
  return {{"bucket_seconds", range.bucket_seconds},
          {"buckets", trend_buckets(query, range)},
          {"streams", query(R"(
    SELECT name, rows, alarms, ifnull(incidents, 0) AS incidents, ifnull(false_alarms, 0) AS false_alarms
    FROM (SELECT name, sum(rows) AS rows, sum(alarms) AS alarms FROM sums GROUP BY name)
    LEFT JOIN (SELECT name, count(*) AS incidents, sum(false_alarm) AS false_alarms
               FROM found GROUP BY name) USING (name)
    ORDER BY incidents DESC, name)")},
          {"causes", query(R"(
    SELECT name AS stream, json_extract(diagnosis, '$.blame[0].signal') AS signal, count(*) AS incidents
    FROM found WHERE signal IS NOT NULL AND NOT false_alarm GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10)")}};
}

Json daily_health(Sql& sql, std::int64_t stream, std::int64_t days) {
  return sql.objects(
      R"(SELECT 1000 * moment AS at, round(100 - 100 * concern_sum / scored, 1) AS health
      FROM (SELECT * FROM activity WHERE stream = ? AND seconds = ? AND scored > 0
            ORDER BY moment DESC LIMIT ?) ORDER BY moment)",
      stream, kDay, days);
}

Json recent_health(Sql& sql, std::int64_t stream) {
  return sql
      .object(R"(SELECT round(100 - 100 * sum(concern_sum) / sum(scored), 1) FROM (
      SELECT * FROM activity WHERE stream = ? AND seconds = ? AND scored > 0 ORDER BY moment DESC LIMIT 24))",
              stream, kHour)
      .front();
}

Json classifier_activity(Sql& sql, const std::string& name) {
  const auto stream = sql.integer("SELECT id FROM streams WHERE name = ?", name);
  const std::string hours = " FROM activity WHERE stream = ?1 AND seconds = 3600";
  const std::string last_day = hours + " AND moment > (SELECT max(moment) - ?2" + hours + ")";
  Json activity{{"verdicts", sql.object("SELECT" + (kSumVerdicts + last_day), stream, kDay)}};
  activity.update(sql.object(R"(SELECT max(received) AS "received:instant")" + hours, stream));
  activity.update(sql.object(R"(SELECT count(*) - count(closed) AS open_incidents,
      ifnull(sum(kind != 'silence'), 0) AS incidents, ifnull(sum(false_alarm), 0) AS false_alarms
    FROM incidents WHERE stream = ?)",
                             stream));
  return activity;
}

}  // namespace mscred::runtime
