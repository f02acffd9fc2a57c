#include "runtime/storage/job_store.h"

namespace mscred::runtime {
namespace {

constexpr std::int64_t kKeptJobs = 100;

constexpr const char* kSelectJobs = R"(SELECT jobs.id, name AS stream, cause, state, progress,
  version, error, created AS "created:instant", finished AS "finished:instant"
  FROM jobs JOIN streams ON streams.id = jobs.stream )";

}  // namespace

std::int64_t queue_job(Sql& sql, std::int64_t stream, const std::string& cause) {
  const auto waiting =
      sql.integer("SELECT id FROM jobs WHERE stream = ? AND state = 'queued'", stream);
  if (!waiting) {
    return sql.insert("INSERT INTO jobs (stream, cause, created) VALUES (?, ?, ?)", stream, cause,
                      seconds_now());
  }
  sql.run("UPDATE jobs SET cause = ? WHERE id = ? AND cause = 'schedule'", cause, *waiting);
  return *waiting;
}

bool has_unfinished_job(Sql& sql, std::int64_t stream) {
  return sql.integer("SELECT 1 FROM jobs WHERE stream = ? AND finished IS NULL", stream)
      .has_value();
}

std::optional<Job> next_job(Sql& sql) {
  Cursor row =
      sql.query(R"(SELECT jobs.id, name, cause, attempts, version FROM jobs INDEXED BY jobs_to_do
      JOIN streams ON streams.id = jobs.stream WHERE finished IS NULL
      ORDER BY state != 'running', cause = 'schedule', jobs.id LIMIT 1)");
  if (!row.next()) return std::nullopt;
  return Job{row.integer("id"), row.text("name"), row.text("cause"), row.integer("attempts"),
             !row.is_null("version")};
}

void start_job(Sql& sql, std::int64_t id) {
  sql.run("UPDATE jobs SET state = 'running', progress = 0, attempts = attempts + 1 WHERE id = ?",
          id);
}

void requeue_job(Sql& sql, std::int64_t id) {
  sql.run("UPDATE jobs SET state = 'queued', progress = 0, attempts = attempts - 1 WHERE id = ?",
          id);
}

void note_job_progress(Sql& sql, std::int64_t id, double share) {
  sql.run("UPDATE jobs SET progress = max(progress, ?) WHERE id = ?", share, id);
}

void note_job_version(Sql& sql, std::int64_t id, std::int64_t version) {
  sql.run("UPDATE jobs SET version = ? WHERE id = ?", version, id);
}

void finish_job(Sql& sql, std::int64_t id, const std::optional<std::string>& error) {
  sql.run("UPDATE jobs SET state = ?, progress = 1, error = ?, finished = ? WHERE id = ?",
          error ? "failed" : "done", error, seconds_now(), id);
  sql.run(R"(DELETE FROM jobs WHERE id IN (SELECT id FROM jobs
               WHERE stream = (SELECT stream FROM jobs WHERE id = ?) ORDER BY id DESC LIMIT -1 OFFSET ?))",
          id, kKeptJobs);
}

void delete_jobs(Sql& sql, std::int64_t stream) {
  sql.run("DELETE FROM jobs WHERE stream = ?", stream);
}

Json job_json(Sql& sql, std::int64_t id) {
  return sql.object(std::string(kSelectJobs) + "WHERE jobs.id = ?", id);
}

Json last_job(Sql& sql, std::int64_t stream) {
  return job_json(sql,
                  sql.integer("SELECT max(id) FROM jobs WHERE stream = ?", stream).value_or(0));
}

Json list_jobs(Sql& sql, const std::optional<std::string>& stream) {
  return sql.objects(
      std::string(kSelectJobs) + "WHERE ifnull(name = ?, 1) ORDER BY jobs.id DESC LIMIT ?", stream,
      kKeptJobs);
}

std::int64_t unfinished_jobs(Sql& sql) {
  return sql.integer("SELECT count(*) FROM jobs WHERE finished IS NULL").value_or(0);
}

Json list_training_settings(Sql& sql, bool are_from_file) {
  Json list = Json::array();
  Cursor row = sql.query("SELECT settings FROM training_settings WHERE from_file = ? ORDER BY id",
                         are_from_file);
  while (row.next()) list.push_back(Json::parse(row.text("settings")));
  return list;
}

void replace_training_settings(Sql& sql, const Json& list, bool are_from_file) {
  sql.run("DELETE FROM training_settings WHERE from_file = ?", are_from_file);
  for (const Json& settings : list) {
    sql.run("INSERT INTO training_settings VALUES (NULL, ?, ?, ?)",
            settings.at("stream").get<std::string>(), json_text(settings), are_from_file);
  }
}

Json training_settings_for(Sql& sql, const std::string& stream) {
  Json all = Json::object();
  Cursor row = sql.query(
      "SELECT settings FROM training_settings WHERE ?1 = stream OR ?1 GLOB stream ORDER BY "
      "from_file, id",
      stream);
  while (row.next()) all.update(Json::parse(row.text("settings")));
  all.erase("stream");
  return all;
}

}  // namespace mscred::runtime
