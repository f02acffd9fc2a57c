#include "server/retention.h"

#include "server/chore.h"
#include "server/preferences.h"
#include "server/row_store.h"

namespace mscred::server {

void sweep(Database& database, const std::stop_token& stop) {
  const std::int64_t now = seconds_now();
  const std::int64_t oldest = now - kDay * database.read(Preferences::load).retention_days;
  const auto delete_all = [&](const char* statement, const auto&... values) {
    while (database.write([&](Sql& sql) { return sql.run(statement, values...); }) > 0) {
      if (!sleep_unless_stopped(std::chrono::milliseconds(2), stop)) return;
    }
  };
  // Rows are in the order of their arrival, so only the first need a look.
  delete_all(R"(DELETE FROM rows WHERE id IN (
                  SELECT id FROM (SELECT id, received FROM rows ORDER BY id LIMIT 500) WHERE received < ?))", oldest);
  delete_all(R"(DELETE FROM alerts WHERE state != 'pending' AND created < ? AND NOT EXISTS (
                  SELECT 1 FROM incidents WHERE incidents.id = incident AND closed IS NULL))", oldest);
  const Json streams = database.read([](Sql& sql) { return sql.query("SELECT id FROM streams").objects(); });
  for (const Json& stream : streams) {
    if (!sleep_unless_stopped(std::chrono::milliseconds(1), stop)) return;
    const std::int64_t id = stream.at("id");
    delete_all(R"(DELETE FROM readings WHERE stream = ?1 AND (time, number) IN (
                    SELECT time, number FROM (
                      SELECT time, number, received FROM readings WHERE stream = ?1 ORDER BY time LIMIT 200)
                    WHERE received < ?2 AND number <= (SELECT state_reading FROM streams WHERE id = ?1)))", id, now - kDay);
    delete_all("DELETE FROM batch_keys WHERE stream = ? AND received < ?", id, now - kDay);
    // Minutes serve only the last hour's trend.
    delete_all(R"(DELETE FROM activity WHERE stream = ?1 AND seconds = ?2 AND moment <
                    (SELECT max(moment) - ?3 FROM activity WHERE stream = ?1 AND seconds = ?2))", id, kMinute, 2 * kHour);
    delete_all("DELETE FROM activity WHERE stream = ? AND received < ?", id, std::min(oldest, now - 31 * kDay));
  }
}

}  // namespace mscred::server
