#include "runtime/storage/version_store.h"

#include <fmt/format.h>

#include "runtime/errors.h"

namespace mscred::runtime {
namespace {

constexpr std::int64_t kKeptVersions = 4;

Json facts_json(const VersionFacts& facts) {
  return {{"from_file", facts.from_file},
          {"history_seconds", facts.history_seconds},
          {"warm_from", facts.warm_from},
          {"inherited", facts.inherited},
          {"young", facts.is_young}};
}

VersionFacts facts_at(const Cursor& row) {
  const Json facts = Json::parse(row.text("facts"));
  return {facts.at("from_file"), facts.at("history_seconds"), facts.at("warm_from"),
          facts.at("inherited"), facts.at("young")};
}

void delete_unused_files(Sql& sql) {
  sql.run(R"(DELETE FROM model_files WHERE checksum IN (SELECT checksum FROM model_files AS file
             WHERE NOT EXISTS (SELECT 1 FROM versions WHERE checksum = file.checksum)))");
}

}  // namespace

std::int64_t add_version(Sql& sql, std::int64_t stream, const Version& version,
                         const std::string& bytes) {
  const std::int64_t number =
      1 + sql.integer("SELECT max(version) FROM versions WHERE stream = ?", stream).value_or(0);
  sql.run("INSERT OR IGNORE INTO model_files VALUES (?, ?)", version.checksum, Blob::of(bytes));
  sql.run("INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, ?)", stream, number, version.checksum,
          seconds_now(), version.promoted, version.reason, json_text(facts_json(version.facts)));
  return number;
}

std::optional<Version> find_version(Sql& sql, std::int64_t stream, std::int64_t number) {
  Cursor row = sql.query("SELECT * FROM versions WHERE stream = ? AND version = ?", stream, number);
  if (!row.next()) return std::nullopt;
  return Version{number, row.text("checksum"), row.integer("promoted") != 0, row.text("reason"),
                 facts_at(row)};
}

Version kept_version(Sql& sql, std::int64_t stream, std::int64_t number) {
  const std::optional<Version> version = find_version(sql, stream, number);
  if (!version) not_found(fmt::format("version {} of this stream's model", number));
  if (version->checksum.empty())
    throw Conflict(fmt::format("version {} is too old, and its file is no longer kept.", number));
  return *version;
}

std::string model_file_of(Sql& sql, const std::string& checksum) {
  Cursor row = sql.query("SELECT bytes FROM model_files WHERE checksum = ?", checksum);
  return row.next() ? row.text("bytes") : "";
}

void note_promotion(Sql& sql, std::int64_t stream, std::int64_t number, const std::string& who) {
  sql.run(R"(UPDATE versions SET promoted = 1, reason = reason || ' ' || ? || ' put it in use.'
             WHERE stream = ? AND version = ? AND NOT promoted)",
          who, stream, number);
}

Json version_file(Sql& sql, std::int64_t stream, std::int64_t number) {
  return sql.object(
      R"(SELECT version, iif(json_extract(facts, '$.from_file'), 'file', 'trained') AS origin,
      created AS "loaded:instant", ifnull(length(bytes), 0) AS bytes
    FROM versions LEFT JOIN model_files USING (checksum) WHERE stream = ? AND version = ?)",
      stream, number);
}

Json list_versions(Sql& sql, std::int64_t stream, TimeKind kind) {
  const std::vector<Period> periods = load_periods(sql, stream);
  Json versions = Json::array();
  Cursor row = sql.query("SELECT * FROM versions WHERE stream = ? ORDER BY version", stream);
  while (row.next()) {
    const VersionFacts facts = facts_at(row);
    const std::int64_t number = row.integer("version");
    const auto used = std::ranges::find(periods.rbegin(), periods.rend(), number, &Period::version);
    const bool has_start = used != periods.rend() && used->since > kEarliest;
    versions.push_back({{"version", number},
                        {"promoted", row.integer("promoted") != 0},
                        {"reason", row.text("reason")},
                        {"origin", facts.from_file ? "file" : "trained"},
                        {"created", instant_text(row.integer("created"))},
                        {"since", has_start ? Json(time_text(used->since, kind)) : Json()},
                        {"history_seconds", facts.from_file ? Json() : Json(facts.history_seconds)},
                        {"young", facts.is_young},
                        {"available", !row.is_null("checksum")}});
  }
  return versions;
}

void thin_versions(Sql& sql, std::int64_t stream, std::int64_t final_until) {
  // Rejected candidates must not crowd out the way back.
  const int thinned = sql.run(R"(UPDATE versions SET checksum = NULL
      WHERE stream = ?1 AND checksum IS NOT NULL AND version NOT IN (
          SELECT version FROM (SELECT version, row_number() OVER (
              PARTITION BY promoted, json_extract(facts, '$.from_file') ORDER BY version DESC) AS age
            FROM versions WHERE stream = ?1) WHERE age <= ?3)
        AND version NOT IN (SELECT version FROM periods WHERE stream = ?1 AND version IS NOT NULL
          AND id >= ifnull((SELECT max(id) FROM periods WHERE stream = ?1 AND since < ?2), 0)))",
                              stream, final_until, kKeptVersions);
  if (thinned > 0) delete_unused_files(sql);
}

void delete_versions(Sql& sql, std::int64_t stream) {
  sql.run("DELETE FROM periods WHERE stream = ?", stream);
  sql.run("DELETE FROM versions WHERE stream = ?", stream);
  delete_unused_files(sql);
}

std::vector<Period> load_periods(Sql& sql, std::int64_t stream) {
  std::vector<Period> periods;
  Cursor row = sql.query("SELECT * FROM periods WHERE stream = ? ORDER BY id", stream);
  while (row.next()) {
    periods.push_back({row.integer("id"), row.integer("since"), row.optional("version"),
                       row.integer("warm_from"), row.integer("carries_events") != 0});
  }
  return periods;
}

void add_period(Sql& sql, std::int64_t stream, const Period& period) {
  sql.run("INSERT INTO periods VALUES (NULL, ?, ?, ?, ?, ?)", stream, period.since, period.version,
          period.warm_from, period.carries_events);
}

void begin_periods_by(Sql& sql, std::int64_t stream, std::int64_t time) {
  sql.run(
      "UPDATE periods SET since = ?1, warm_from = min(warm_from, ?1) WHERE stream = ?2 AND since > "
      "?1",
      time, stream);
}

}  // namespace mscred::runtime
