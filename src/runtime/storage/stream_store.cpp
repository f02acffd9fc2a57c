#include "runtime/storage/stream_store.h"

#include "runtime/errors.h"

namespace mscred::runtime {

std::int64_t stream_id(Sql& sql, const std::string& name) {
  const auto known = sql.integer("SELECT id FROM streams WHERE name = ?", name);
  return known ? *known : sql.insert("INSERT INTO streams (name) VALUES (?)", name);
}

Json list_streams(Sql& sql) {
  return sql.objects(R"(SELECT id, name, in_use AS "in_use:flag",
      in_use OR head IS NOT NULL AS "has_readings:flag" FROM streams)");
}

void claim_for_records(Sql& sql, std::int64_t stream) {
  if (sql.run(
          "UPDATE streams SET time_kind = ?1 WHERE id = ?2 AND ifnull(time_kind, ?1) IN (?1, ?3)",
          TimeKind::utc, stream, TimeKind::local) == 0) {
    throw Conflict(
        "rows without dates are stored under this name. Give the classifier's file another.");
  }
}

bool has_batch_key(Sql& sql, std::int64_t stream, const BatchKey& key) {
  const Json known = sql.object(
      "SELECT body_digest FROM batch_keys WHERE stream = ? AND digest = ?", stream, key.digest);
  if (known.is_null()) return false;
  if (known.at("body_digest") == key.body_digest) return true;
  throw Conflict("this Idempotency-Key came with other rows before. Give each batch its own.");
}

void store_batch_key(Sql& sql, std::int64_t stream, const BatchKey& key) {
  sql.run("INSERT INTO batch_keys VALUES (?, ?, ?, ?)", stream, key.digest, key.body_digest,
          seconds_now());
}

void delete_batch_keys(Sql& sql, std::int64_t stream) {
  sql.run("DELETE FROM batch_keys WHERE stream = ?", stream);
}

Progress Progress::load(Sql& sql, std::int64_t stream) {
  Cursor row = sql.query("SELECT * FROM streams WHERE id = ?", stream);
  row.next();
  const std::optional<std::int64_t> kind = row.optional("time_kind");
  return {.in_use = row.integer("in_use") != 0,
          .kind = kind ? std::optional(static_cast<TimeKind>(*kind)) : std::nullopt,
          .head = row.optional("head"),
          .scored_until = row.optional("scored_until").value_or(kEarliest),
          .rescore_from = row.optional("rescore_from"),
          .final_until = row.optional("final_until").value_or(kEarliest),
          .rows = row.integer("rows"),
          .received = row.optional("received"),
          .file_checksum = row.text("file_checksum"),
          .training_age = row.optional("training_age"),
          .training_time = row.optional("training_time")};
}

void Progress::save(Sql& sql, std::int64_t stream) const {
  sql.run(R"(UPDATE streams SET in_use = ?, time_kind = ?, head = ?, scored_until = ?,
               rescore_from = ?, final_until = ?, rows = ?, received = ?, file_checksum = ?,
               training_age = ?, training_time = ? WHERE id = ?)",
          in_use, kind, head, scored_until, rescore_from, final_until, rows, received,
          file_checksum, training_age, training_time, stream);
}

Json load_feed(Sql& sql, std::int64_t stream) {
  Cursor row = sql.query("SELECT state FROM feeds WHERE stream = ?", stream);
  return row.next() ? Json::parse(row.text("state")) : Json();
}

void store_feed(Sql& sql, std::int64_t stream, const Json& feed) {
  sql.run("REPLACE INTO feeds VALUES (?, ?)", stream, json_text(feed));
}

std::optional<Checkpoint> checkpoint_before(Sql& sql, std::int64_t stream, std::int64_t time) {
  Cursor row = sql.query(
      "SELECT * FROM checkpoints WHERE stream = ? AND time < ? ORDER BY time DESC LIMIT 1", stream,
      time);
  if (!row.next()) return std::nullopt;
  return Checkpoint{row.integer("time"), row.integer("period"), row.text("state")};
}

void store_checkpoint(Sql& sql, std::int64_t stream, const Checkpoint& checkpoint) {
  sql.run("REPLACE INTO checkpoints VALUES (?, ?, ?, ?)", stream, checkpoint.time,
          checkpoint.period, Blob::of(checkpoint.state));
}

void delete_checkpoints(Sql& sql, std::int64_t stream, TimeSpan span) {
  sql.run("DELETE FROM checkpoints WHERE stream = ? AND time > ? AND time <= ?", stream, span.after,
          span.until);
}

std::optional<std::int64_t> thin_checkpoints(Sql& sql, std::int64_t stream, std::int64_t oldest) {
  // So a late reading is rescored from at most four times as far back as it is late.
  constexpr double kGapOverAge = 3;
  std::vector<std::int64_t> times;
  for (Cursor row =
           sql.query("SELECT time FROM checkpoints WHERE stream = ? ORDER BY time DESC", stream);
       row.next();)
    times.push_back(row.integer("time"));
  std::int64_t later = times.empty() ? 0 : times[0];
  for (size_t i = 0; i < times.size(); ++i) {
    if (times[i] <= oldest) {
      delete_checkpoints(sql, stream, {kEarliest, times[i] - 1});
      return times[i];
    }
    const bool is_spare =
        i + 1 < times.size() && later < times[0] && ticks_between(oldest, times[i + 1]) > 0 &&
        ticks_between(times[i + 1], later) <= kGapOverAge * ticks_between(later, times[0]);
    if (is_spare) {
      delete_checkpoints(sql, stream, {times[i] - 1, times[i]});
    } else {
      later = times[i];
    }
  }
  return std::nullopt;
}

}  // namespace mscred::runtime
