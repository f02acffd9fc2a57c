#pragma once

// The versions of a stream's model, and when each was in use.

#include "runtime/storage/reading_store.h"

namespace mscred::runtime {

/// What is known of a version beside its file.
struct VersionFacts {
  bool from_file = false;  ///< A person put it in the folder.
  std::int64_t history_seconds = 0;
  std::int64_t warm_from = kEarliest;  ///< Earlier readings are of a state that it does not know.
  /// The settings of training that it hands on to later versions.
  Json inherited = Json::object();
  bool is_young = false;  ///< Neither it nor any version before it has seen every regime.
};

struct Version {
  std::int64_t number = 0;
  std::string checksum;  ///< empty if its file is gone
  bool promoted = false;
  std::string reason;
  VersionFacts facts;
};

/// Gives it the next number, and returns that.
std::int64_t add_version(Sql& sql, std::int64_t stream, const Version& version,
                         const std::string& bytes);
std::optional<Version> find_version(Sql& sql, std::int64_t stream, std::int64_t number);
/// Throws `NotFound`, or `Conflict` if its file is gone.
Version kept_version(Sql& sql, std::int64_t stream, std::int64_t number);
/// Empty if it is gone.
std::string model_file_of(Sql& sql, const std::string& checksum);
/// For a version that a person puts in use.
void note_promotion(Sql& sql, std::int64_t stream, std::int64_t number, const std::string& who);
/// Its "version", "origin", "bytes", and when it was "loaded".
Json version_file(Sql& sql, std::int64_t stream, std::int64_t number);
/// The oldest first.
Json list_versions(Sql& sql, std::int64_t stream, TimeKind kind);
/// Deletes the files of all but the newest few of each sort, and those that were in
/// use after `final_until`.
void thin_versions(Sql& sql, std::int64_t stream, std::int64_t final_until);
void delete_versions(Sql& sql, std::int64_t stream);

/// A version judges the readings after `since`, until the next period begins.
struct Period {
  std::int64_t id = 0;
  std::int64_t since = kEarliest;
  std::optional<std::int64_t> version;  ///< none while the stream is learning
  std::int64_t warm_from = kEarliest;   ///< It warms up on the readings after this time.
  bool carries_events = false;          ///< Open incidents go on, if it sees their faults too.
};

/// In order.
std::vector<Period> load_periods(Sql& sql, std::int64_t stream);
void add_period(Sql& sql, std::int64_t stream, const Period& period);
/// For a stream that goes back to that time.
void begin_periods_by(Sql& sql, std::int64_t stream, std::int64_t time);

}  // namespace mscred::runtime
