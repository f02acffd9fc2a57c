#include "runtime/storage/retention.h"

#include "runtime/periodic_task.h"
#include "runtime/storage/network_store.h"
#include "runtime/storage/stream_store.h"

namespace mscred::runtime {
namespace {

template <class... Values>
void delete_in_pieces(Database& database, const std::stop_token& stop, const char* statement,
                      const Values&... values) {
  while (database.write([&](Sql& sql) { return sql.run(statement, values...); }) > 0) {
    if (!sleep_unless_stopped(std::chrono::milliseconds(2), stop)) return;
  }
}

}  // namespace

std::int64_t used_bytes(Sql& sql) {
  return sql
      .integer(R"(SELECT (page_count - freelist_count) * page_size
                  FROM pragma_page_count, pragma_freelist_count, pragma_page_size)")
      .value_or(0);
}

std::int64_t history_bytes(Sql& sql, std::int64_t stream, TimeSpan span) {
  // A result with its index. Counting the results would take too long, so each time has one.
  constexpr std::int64_t kBytesPerResult = 60;
  return sql
      .integer(R"(SELECT sum(length(cells) + iif(content = ?, samples * ?, 0)) FROM chunks
                  WHERE stream = ? AND content IN (0, 1) AND first > ? AND first <= ?)",
               Content::readings, kBytesPerResult, stream, span.after, span.until)
      .value_or(0);
}

void delete_old_records(Database& database, const Preferences& preferences,
                        const std::stop_token& stop) {
  const std::int64_t now = seconds_now();
  const std::int64_t oldest = now - kDay * preferences.record_days;
  const auto delete_all = [&](const char* statement, const auto&... values) {
    delete_in_pieces(database, stop, statement, values...);
  };
  delete_all("DELETE FROM rows WHERE id IN (SELECT id FROM rows WHERE received < ? LIMIT 500)",
             oldest);
  delete_all(R"(DELETE FROM alerts WHERE state != 'pending' AND created < ? AND NOT EXISTS (
                  SELECT 1 FROM incidents WHERE incidents.id = incident AND closed IS NULL))",
             oldest);
  delete_all("DELETE FROM audit WHERE id IN (SELECT id FROM audit WHERE created < ? LIMIT 500)",
             std::min(oldest, now - 365 * kDay));
  for (const std::string& name : database.read(list_networks)) {
    // A network makes records without anyone's asking, so their days alone are no bound.
    constexpr std::int64_t kMostOfNetwork = 2'000'000;
    const std::int64_t id = database.read([&](Sql& sql) { return stream_id(sql, name); });
    const auto bound = [&](const char* query) {
      return database.read([&](Sql& sql) { return sql.integer(query, id, kMostOfNetwork); });
    };
    if (const auto time =
            bound("SELECT time FROM rows WHERE stream = ? ORDER BY time DESC LIMIT 1 OFFSET ?"))
      delete_all(
          "DELETE FROM rows WHERE id IN (SELECT id FROM rows WHERE stream = ? AND time < ? LIMIT "
          "5000)",
          id, time);
    if (const auto hour =
            bound("SELECT hour FROM talks WHERE stream = ? ORDER BY hour DESC LIMIT 1 OFFSET ?")) {
      delete_all(R"(DELETE FROM talks WHERE stream = ?1 AND (hour, source, destination) IN (
                      SELECT hour, source, destination FROM talks WHERE stream = ?1 AND hour <= ?2 LIMIT 5000))",
                 id, hour);
    }
  }
  for (const Json& stream : database.read(list_streams)) {
    if (!sleep_unless_stopped(std::chrono::milliseconds(1), stop)) return;
    const std::int64_t id = stream.at("id");
    delete_all("DELETE FROM batch_keys WHERE stream = ? AND received < ?", id, now - kDay);
    delete_all(R"(DELETE FROM talks WHERE stream = ?1 AND (hour, source, destination) IN (
                    SELECT hour, source, destination FROM (
                      SELECT * FROM talks WHERE stream = ?1 ORDER BY hour LIMIT 500) WHERE received < ?2))",
               id, oldest);
    // Each serves the trend of an hour, a month, or a year.
    for (const auto& [seconds, kept] :
         {std::pair(kMinute, 2 * kHour), std::pair(kHour, 40 * kDay),
          std::pair(kDay, std::max<std::int64_t>(preferences.retention_days, 400) * kDay)}) {
      // From the hundredth newest, so that a few wrong dates delete nothing.
      delete_all(R"(DELETE FROM activity WHERE stream = ?1 AND seconds = ?2 AND moment <
                      (SELECT moment - ?3 FROM activity WHERE stream = ?1 AND seconds = ?2
                       ORDER BY moment DESC LIMIT 1 OFFSET 100))",
                 id, seconds, kept);
    }
  }
}

}  // namespace mscred::runtime
