#include "runtime/storage/mute_store.h"

#include <fmt/format.h>

#include "core/refuse.h"
#include "runtime/errors.h"

namespace mscred::runtime {

std::int64_t add_mute(Sql& sql, std::int64_t stream, const Mute& mute) {
  constexpr std::int64_t kMostMutes = 10'000;
  if (sql.integer("SELECT count(*) FROM mutes WHERE stream = ?", stream) >= kMostMutes)
    refuse("the stream has 10,000 mutes and windows, which is the limit. Delete some.");
  return sql.insert("INSERT INTO mutes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", stream, mute.signal,
                    mute.start, mute.end, mute.note, mute.who, seconds_now());
}

void lift_mute(Sql& sql, std::int64_t stream, std::int64_t id, std::int64_t head, bool erase) {
  if (sql.run("DELETE FROM mutes WHERE stream = ? AND id = ? AND (? OR start >= ?)", stream, id,
              erase, head) == 0 &&
      sql.run("UPDATE mutes SET end = min(ifnull(end, ?3), ?3) WHERE stream = ?1 AND id = ?2",
              stream, id, head) == 0)
    not_found(fmt::format("mute {}", id));
}

void delete_mutes(Sql& sql, std::int64_t stream) {
  sql.run("DELETE FROM mutes WHERE stream = ?", stream);
}

Json list_mutes(Sql& sql, std::int64_t stream, TimeKind kind, std::int64_t head) {
  Json mutes =
      sql.objects(R"(SELECT id, signal, start, end, note, who, created AS "created:instant",
      start <= ?2 AND ifnull(end > ?2, 1) AS "active:flag" FROM mutes WHERE stream = ?1 ORDER BY id DESC)",
                  stream, head);
  for (Json& mute : mutes) {
    for (const char* bound : {"start", "end"}) {
      if (!mute.at(bound).is_null()) mute[bound] = time_text(mute.at(bound), kind);
    }
  }
  return mutes;
}

bool is_muted(Sql& sql, std::int64_t stream, const std::optional<std::string>& signal,
              std::int64_t time) {
  return sql
      .integer(R"(SELECT 1 FROM mutes
                  WHERE stream = ?1 AND signal IS ?2 AND start <= ?3 AND ifnull(end >= ?3, 1))",
               stream, signal, time)
      .has_value();
}

Json mutes_at(Sql& sql, std::int64_t stream, std::int64_t time) {
  Json mutes{{"maintenance", false}, {"signals", Json::array()}};
  Cursor row = sql.query(
      "SELECT DISTINCT signal FROM mutes WHERE stream = ?1 AND start <= ?2 AND ifnull(end > ?2, 1)",
      stream, time);
  while (row.next()) {
    if (row.is_null("signal")) {
      mutes["maintenance"] = true;
    } else {
      mutes["signals"].push_back(row.text("signal"));
    }
  }
  return mutes;
}

std::vector<Mute> load_mutes(Sql& sql, std::int64_t stream) {
  std::vector<Mute> mutes;
  for (Cursor row = sql.query("SELECT * FROM mutes WHERE stream = ?", stream); row.next();) {
    mutes.push_back({row.is_null("signal") ? std::nullopt : std::optional(row.text("signal")),
                     row.integer("start"), row.optional("end")});
  }
  return mutes;
}

}  // namespace mscred::runtime
