#include "runtime/storage/network_store.h"

#include "capture/columns.h"
#include "core/random.h"
#include "runtime/storage/row_store.h"

namespace mscred::runtime {
namespace {

constexpr std::int64_t kSampledHours = std::int64_t{28} * 24;
constexpr std::int64_t kSampleSize = 70'000;
constexpr std::int64_t kMostSampledInHour = 5000;
// An attack is under way for a while before it is seen.
constexpr std::int64_t kMarginOfIncident = 600 * kTicksPerUnit;

using RankedConnections = std::vector<std::pair<double, const capture::Connection*>>;

void sample_hour(Sql& sql, std::int64_t stream, std::int64_t hour, RankedConnections& ranked,
                 std::int64_t size) {
  double worst = 1;
  if (Cursor row = sql.query("SELECT rank FROM connection_samples WHERE stream = ? AND hour = ? "
                             "ORDER BY rank LIMIT 1 OFFSET ?",
                             stream, hour, size - 1);
      row.next())
    worst = row.real("rank");
  std::erase_if(ranked, [&](const auto& one) { return one.first >= worst; });
  if (ranked.empty()) return;
  std::ranges::sort(ranked);
  ranked.resize(std::min(ranked.size(), static_cast<size_t>(size)));
  for (const auto& [rank, connection] : ranked) {
    std::string line;
    capture::append_csv_line(*connection, capture::columns_of(capture::FeatureSet::flow), line);
    sql.run("INSERT OR IGNORE INTO connection_samples VALUES (?, ?, ?, ?, ?, ?)", stream, hour,
            rank, connection->start, capture::address_text(connection->ends.source), line);
  }
  sql.run(R"(DELETE FROM connection_samples WHERE stream = ?1 AND hour = ?2 AND rank >= (
      SELECT rank FROM connection_samples WHERE stream = ?1 AND hour = ?2 ORDER BY rank LIMIT 1 OFFSET ?3))",
          stream, hour, size);
}

}  // namespace

std::optional<NetworkAge> NetworkAge::load(Sql& sql, std::int64_t stream) {
  Cursor row = sql.query("SELECT * FROM networks WHERE stream = ?", stream);
  if (!row.next()) return std::nullopt;
  return NetworkAge{row.integer("hours"), row.integer("training_hours")};
}

void NetworkAge::save(Sql& sql, std::int64_t stream) const {
  sql.run("REPLACE INTO networks VALUES (?, ?, ?)", stream, hours, training_hours);
}

std::vector<std::string> list_networks(Sql& sql) {
  std::vector<std::string> names;
  for (Cursor row = sql.query("SELECT name FROM networks JOIN streams ON id = stream"); row.next();)
    names.push_back(row.text("name"));
  return names;
}

void delete_network(Sql& sql, std::int64_t stream) {
  for (const std::string table :
       {"networks", "connection_samples", "window_states", "rows", "talks", "activity"})
    sql.run("DELETE FROM " + table + " WHERE stream = ?", stream);
}

void sample_connections(Sql& sql, std::int64_t stream,
                        std::span<const capture::Connection> connections) {
  std::map<std::int64_t, RankedConnections> by_hour;
  Random random(static_cast<std::uint64_t>(connections.front().start));
  for (const capture::Connection& one : connections)
    by_hour[one.start / kTicksPerHour].emplace_back(random.uniform(0, 1), &one);
  NetworkAge age = NetworkAge::load(sql, stream).value_or(NetworkAge());
  const std::int64_t new_hours = std::ranges::count_if(by_hour, [&](const auto& item) {
    return !sql.integer("SELECT 1 FROM connection_samples WHERE stream = ? AND hour = ?", stream,
                        item.first);
  });
  age.hours += new_hours;
  const std::int64_t size = std::min(
      kSampleSize / std::clamp<std::int64_t>(age.hours, 1, kSampledHours), kMostSampledInHour);
  for (auto& [hour, ranked] : by_hour) sample_hour(sql, stream, hour, ranked, size);
  if (new_hours == 0) return;
  age.save(sql, stream);
  sql.run(
      R"(DELETE FROM connection_samples WHERE stream = ?1 AND (hour, rank) IN (SELECT hour, rank FROM (
        SELECT hour, rank, row_number() OVER (PARTITION BY hour ORDER BY rank) AS place,
          dense_rank() OVER (ORDER BY hour DESC) AS age FROM connection_samples WHERE stream = ?1)
      WHERE place > ?2 OR age > ?3))",
      stream, size, kSampledHours);
}

std::int64_t sampled_connections(Sql& sql, std::int64_t stream) {
  return sql.integer("SELECT count(*) FROM connection_samples WHERE stream = ?", stream)
      .value_or(0);
}

std::string normal_connections(Sql& sql, std::int64_t stream) {
  std::map<std::string, std::vector<TimeSpan>> incidents;
  for (Cursor row = sql.query("SELECT source, start, end FROM incidents WHERE stream = ? AND "
                              "source IS NOT NULL AND NOT false_alarm",
                              stream);
       row.next();)
    incidents[row.text("source")].push_back(
        {row.integer("start") - kMarginOfIncident, row.integer("end") + kMarginOfIncident});
  std::string csv = capture::csv_header(capture::columns_of(capture::FeatureSet::flow));
  for (Cursor row =
           sql.query("SELECT time, source, line FROM connection_samples WHERE stream = ?", stream);
       row.next();) {
    const auto covers = [time = row.integer("time")](const TimeSpan& span) {
      return time > span.after && time <= span.until;
    };
    // One with no source has many.
    if (std::ranges::none_of(incidents[row.text("source")], covers) &&
        std::ranges::none_of(incidents[""], covers))
      csv += row.text("line");
  }
  return csv;
}

}  // namespace mscred::runtime
