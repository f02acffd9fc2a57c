#include "runtime/storage/row_store.h"

#include <cmath>

#include "core/lists.h"

namespace mscred::runtime {
namespace {

double ticks_per_chart_unit(TimeKind kind) {
  return has_dates(kind) ? 1e6 : 1e9;
}

/// What rows add to the sums of each minute, hour and day, or take from them.
class ActivityChange {
 public:
  explicit ActivityChange(TimeKind kind) : kind_(kind) {}

  template <class Row>
  void add(const Row& row, double threshold, int sign) {
    const RowResult& result = row.result;
    const double score = result.score.value_or(0) / std::max(threshold, 1e-9);
    for (const std::int64_t seconds : kActivitySeconds) {
      Sums& sums = buckets_[{seconds, bucket_of(moment_of(result.time, kind_), seconds)}];
      sums.rows += sign;
      sums.scored += result.score ? sign : 0;
      sums.alarms += result.alarm ? sign : 0;
      sums.score_sum += sign * score;
      sums.concern_sum += sign * static_cast<double>(row.concern) / 100;
      double& highest = sign > 0 ? sums.highest : sums.highest_removed;
      highest = std::max(highest, score);
      sums.threshold = threshold;
    }
  }

  void store(Sql& sql, std::int64_t stream) const {
    for (const auto& [bucket, sums] : buckets_) {
      const auto [seconds, moment] = bucket;
      sql.run(R"(INSERT INTO activity VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, 0, 0, 0, 0, ?10)
                 ON CONFLICT DO UPDATE SET received = ?4, rows = rows + ?5, scored = scored + ?6,
                   alarms = alarms + ?7, score_sum = score_sum + ?8, score_max = max(score_max, ?9),
                   concern_sum = concern_sum + ?10)",
              stream, seconds, moment, seconds_now(), sums.rows, sums.scored, sums.alarms,
              sums.score_sum, sums.highest, sums.concern_sum);
      if (sums.highest_removed <= sums.highest) continue;
      sql.run(R"(UPDATE activity SET score_max = (SELECT ifnull(max(score), 0) / ?4 FROM rows
                   WHERE stream = ?1 AND time >= ?3 * ?6 AND time < (?3 + ?2) * ?6)
                 WHERE stream = ?1 AND seconds = ?2 AND moment = ?3 AND score_max <= ?5)",
              stream, seconds, moment, sums.threshold, sums.highest_removed, kTicksPerUnit);
    }
  }

 private:
  struct Sums {
    int rows = 0;
    int scored = 0;
    int alarms = 0;
    double score_sum = 0;
    double concern_sum = 0;
    double highest = 0;
    double highest_removed = 0;
    double threshold = 1;
  };

  TimeKind kind_;
  std::map<std::pair<std::int64_t, std::int64_t>, Sums> buckets_;
};

/// They serve only the last hour's trend, and a large batch would leave one for each row.
void delete_old_minutes(Sql& sql, std::int64_t stream, std::int64_t newest) {
  sql.run("DELETE FROM activity WHERE stream = ? AND seconds = ? AND moment < ?", stream, kMinute,
          newest - 2 * kHour);
}

void store_row(Sql& sql, std::int64_t stream, std::optional<std::int64_t> id,
               const ScoredRow& row) {
  const RowResult& result = row.result;
  sql.run(R"(REPLACE INTO rows (id, stream, concern, time, score, alarm, status, causes)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?))",
          id, stream, row.concern, result.time, result.score, result.alarm, result.status,
          result.causes.empty() ? std::nullopt : std::optional(json_text(result.causes)));
}

}  // namespace

Sample band_sample(std::int64_t time, std::span<const Expectation> expected,
                   std::span<const size_t> places) {
  // Of the band's reach. Each halving costs two bits a signal.
  constexpr double kCoarsestRounding = 0.2;
  Sample sample{time};
  for (size_t signal = 0; signal < std::min(expected.size(), places.size()); ++signal) {
    const auto [value, reach] = expected[signal];
    if (!std::isfinite(value) || !std::isfinite(reach)) continue;
    const double unit = std::exp2(std::floor(std::log2(kCoarsestRounding * reach)));
    const auto rounded = [&](double size) {
      return unit > 0 ? std::round(size / unit) * unit : size;
    };
    sample.readings.push_back({2 * places[signal], rounded(value)});
    sample.readings.push_back({2 * places[signal] + 1, rounded(reach)});
  }
  std::ranges::sort(sample.readings, {}, &Sample::Reading::input);
  return sample;
}

double chart_time(std::int64_t ticks, TimeKind kind) {
  return static_cast<double>(static_cast<long double>(ticks) / ticks_per_chart_unit(kind));
}

std::int64_t ticks_of_chart_time(double time, TimeKind kind, int direction) {
  const long double ticks = static_cast<long double>(time) * ticks_per_chart_unit(kind);
  return std::llround(std::clamp(ticks + direction * std::abs(ticks) * 1e-15L, -9e18L, 9e18L));
}

Json charted_result(const RowResult& result, TimeKind kind) {
  Json json = result.json(kind);
  json["at"] = chart_time(result.time, kind);
  return json;
}

std::int64_t moment_of(std::int64_t ticks, TimeKind kind) {
  return has_dates(kind) ? ticks / kTicksPerUnit : seconds_now();
}

std::int64_t bucket_of(std::int64_t moment, std::int64_t seconds) {
  return moment - (moment % seconds + seconds) % seconds;
}

std::optional<std::int64_t> newest_time(Sql& sql, std::int64_t stream) {
  return sql.integer("SELECT max(time) FROM rows WHERE stream = ?", stream);
}

std::optional<std::int64_t> newest_sound_time(Sql& sql, std::int64_t stream) {
  return sql.integer("SELECT time FROM rows WHERE stream = ? AND status != ? ORDER BY time DESC",
                     stream, Status::no_data);
}

std::vector<std::int64_t> off_times(Sql& sql, std::int64_t stream, TimeSpan span) {
  std::vector<std::int64_t> times;
  Cursor row = sql.query(
      "SELECT time FROM rows WHERE stream = ? AND time > ? AND time <= ? AND status = ? ORDER BY "
      "time",
      stream, span.after, span.until, Status::off);
  while (row.next()) times.push_back(row.integer("time"));
  return times;
}

std::int64_t replace_rows(Sql& sql, std::int64_t stream, TimeKind kind, TimeSpan span,
                          std::span<const ScoredRow> rows) {
  const std::vector<StoredRow> before = last_rows(sql, stream, span, kLatest);
  ActivityChange activity(kind);
  // Rows without dates are summed by their arrival, which is not known of the old ones.
  const bool is_dated = has_dates(kind);
  auto old = before.begin();
  const auto delete_before = [&](std::int64_t time, double threshold) {
    for (; old != before.end() && old->result.time < time; ++old) {
      sql.run("DELETE FROM rows WHERE id = ?", old->id);
      if (is_dated) activity.add(*old, threshold, -1);
    }
  };
  for (const ScoredRow& row : rows) {
    const auto& [result, threshold, own_bands, concern] = row;
    delete_before(result.time, threshold);
    const StoredRow* const same =
        old != before.end() && old->result.time == result.time ? &*old++ : nullptr;
    if (same != nullptr && same->result == result && same->concern == concern) continue;
    store_row(sql, stream, same != nullptr ? std::optional(same->id) : std::nullopt, row);
    if (same != nullptr && is_dated) activity.add(*same, threshold, -1);
    if (same == nullptr || is_dated) activity.add(row, threshold, 1);
  }
  delete_before(kLatest, rows.empty() ? 1 : rows.back().threshold);
  activity.store(sql, stream);
  if (is_dated && std::ssize(rows) > kMinute)
    delete_old_minutes(sql, stream, moment_of(rows.back().result.time, kind));
  std::vector<Sample> bands = mapped(rows, &ScoredRow::bands);
  std::erase_if(bands, [](const Sample& one) { return one.readings.empty(); });
  Chunks(sql, stream, Content::bands).replace(span, bands);
  return std::ssize(rows) - std::ssize(before);
}

std::int64_t delete_history(Sql& sql, std::int64_t stream, TimeSpan span) {
  for (const Content content : {Content::readings, Content::bands})
    Chunks(sql, stream, content).replace(span, {});
  return sql.run("DELETE FROM rows WHERE stream = ? AND time > ? AND time <= ?", stream, span.after,
                 span.until);
}

void delete_activity(Sql& sql, std::int64_t stream, std::int64_t moment) {
  sql.run("DELETE FROM activity WHERE stream = ? AND moment >= ?", stream, moment);
}

std::vector<StoredRow> last_rows(Sql& sql, std::int64_t stream, TimeSpan span, size_t count) {
  std::vector<StoredRow> rows;
  Cursor row = sql.query(R"(SELECT * FROM rows WHERE stream = ? AND time > ? AND time <= ?
                              AND verdict IS NULL ORDER BY time DESC LIMIT ?)",
                         stream, span.after, span.until, count);
  while (row.next()) rows.push_back({row.integer("id"), result_at(row), row.integer("concern")});
  std::ranges::reverse(rows);
  return rows;
}

std::int64_t time_after_rows(Sql& sql, std::int64_t stream, std::int64_t time, size_t count) {
  return sql
      .integer(
          "SELECT max(time) FROM (SELECT time FROM rows WHERE stream = ? AND time > ? ORDER BY "
          "time LIMIT ?)",
          stream, time, count)
      .value_or(time);
}

RowResult result_at(const Cursor& row) {
  RowResult result{.time = row.integer("time"),
                   .alarm = row.integer("alarm") != 0,
                   .status = static_cast<Status>(row.integer("status"))};
  if (!row.is_null("score")) result.score = static_cast<float>(row.real("score"));
  if (!row.is_null("causes")) Json::parse(row.text("causes")).get_to(result.causes);
  return result;
}

std::string recent_leader(Sql& sql, std::int64_t stream, const LiveEvent& live, int rows,
                          int alarms) {
  // Another open incident may have told of it.
  const Json found = sql.object(R"(
      SELECT json_extract(causes, '$[0]') AS signal FROM (
        SELECT alarm, causes FROM rows WHERE stream = ?1 AND time BETWEEN ?2 AND ?3
        ORDER BY time DESC LIMIT ?4)
      WHERE alarm AND causes IS NOT NULL GROUP BY signal HAVING count(*) >= ?5 AND NOT EXISTS (
        SELECT 1 FROM incidents, json_each(announced, '$.signals')
        WHERE stream = ?1 AND closed IS NULL AND start != ?2 AND value = signal))",
                                stream, live.start, live.end, rows, alarms);
  return found.is_null() ? "" : found.at("signal").get<std::string>();
}

double median_score(Sql& sql, std::int64_t stream, std::int64_t until, int rows) {
  Cursor median = sql.query(R"(SELECT score FROM (
        SELECT score FROM rows WHERE stream = ?1 AND time <= ?2 ORDER BY time DESC LIMIT ?3)
      ORDER BY score LIMIT 1 OFFSET ?3 / 2)",
                            stream, until, rows);
  return median.next() ? median.real("score") : 0;
}

size_t count_rows(Sql& sql, std::int64_t stream, TimeSpan span, size_t most) {
  const auto count = sql.integer(R"(SELECT count(*) FROM (
      SELECT 1 FROM rows WHERE stream = ? AND time > ? AND time <= ? LIMIT ?))",
                                 stream, span.after, span.until, most);
  return static_cast<size_t>(count.value_or(0));
}

}  // namespace mscred::runtime
