#pragma once

// The queue of training jobs, and the settings that they train with.

#include "runtime/storage/sql.h"

namespace mscred::runtime {

struct Job {
  std::int64_t id = 0;
  std::string stream;
  std::string cause;  ///< "schedule", "request" or "accept"
  std::int64_t attempts = 0;
  bool has_version = false;
};

/// Returns the job's id. A stream has at most one that waits, and a person's asking takes it over.
std::int64_t queue_job(Sql& sql, std::int64_t stream, const std::string& cause);
bool has_unfinished_job(Sql& sql, std::int64_t stream);
/// People's come first. It may be one that a stop or a crash left running.
std::optional<Job> next_job(Sql& sql);

void start_job(Sql& sql, std::int64_t id);
/// For a job that was stopped through no fault of its own.
void requeue_job(Sql& sql, std::int64_t id);
void note_job_progress(Sql& sql, std::int64_t id, double share);
void note_job_version(Sql& sql, std::int64_t id, std::int64_t version);
/// Once its version is in use, or has been turned down; or else with an error.
void finish_job(Sql& sql, std::int64_t id, const std::optional<std::string>& error = {});
void delete_jobs(Sql& sql, std::int64_t stream);

Json job_json(Sql& sql, std::int64_t id);
/// Null if the stream has had none.
Json last_job(Sql& sql, std::int64_t stream);
/// The newest hundred, of one stream or all.
Json list_jobs(Sql& sql, const std::optional<std::string>& stream);
std::int64_t unfinished_jobs(Sql& sql);

/// A list of objects, each with a pattern as "stream".
Json list_training_settings(Sql& sql, bool are_from_file);
void replace_training_settings(Sql& sql, const Json& list, bool are_from_file);
/// All whose pattern fits, as one object. A later one overrides an earlier, and the settings file's
/// come last.
Json training_settings_for(Sql& sql, const std::string& stream);

}  // namespace mscred::runtime
