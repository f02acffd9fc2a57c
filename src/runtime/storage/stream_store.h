#pragma once

// The table of streams, with how far each has come, and the states from which scoring can go on.

#include "core/state_archive.h"
#include "runtime/storage/reading_store.h"

namespace mscred::runtime {

/// Adds one that is new.
std::int64_t stream_id(Sql& sql, const std::string& name);
/// Their ids and names, and whether each is a sensor stream that is `in_use`, or `has_readings`.
Json list_streams(Sql& sql);
/// Records have dates. Throws `Conflict` if the stream's stored rows have none.
void claim_for_records(Sql& sql, std::int64_t stream);

/// A batch's Idempotency-Key and its body, as digests. Both are empty if it has no key.
struct BatchKey {
  std::string digest;
  std::string body_digest;
};

/// Throws `Conflict` if it came with another body.
bool has_batch_key(Sql& sql, std::int64_t stream, const BatchKey& key);
void store_batch_key(Sql& sql, std::int64_t stream, const BatchKey& key);
void delete_batch_keys(Sql& sql, std::int64_t stream);

/// How far a sensor stream has come.
struct Progress {
  bool in_use = false;           ///< It has a model, or has had rows since it last had none.
  std::optional<TimeKind> kind;  ///< none before its first reading
  std::optional<std::int64_t> head;
  std::int64_t scored_until = kEarliest;
  /// The results from this time on lack readings that came late.
  std::optional<std::int64_t> rescore_from;
  /// The results up to this time are never changed again.
  std::int64_t final_until = kEarliest;
  std::int64_t rows = 0;  ///< with those that have expired
  std::optional<std::int64_t> received;
  std::string file_checksum;  ///< of the last model that it took from the folder; may be empty
  /// It trains again once its history has so many seconds, or its head reaches the time.
  std::optional<std::int64_t> training_age;
  std::optional<std::int64_t> training_time;

  static Progress load(Sql& sql, std::int64_t stream);
  void save(Sql& sql, std::int64_t stream) const;
};

/// What a stream has learnt of its sender; null if nothing.
Json load_feed(Sql& sql, std::int64_t stream);
void store_feed(Sql& sql, std::int64_t stream, const Json& feed);

/// A monitor that has had all readings up to a time.
struct Checkpoint {
  std::int64_t time = 0;
  std::int64_t period = 0;
  std::string state;  ///< deflated
};

std::optional<Checkpoint> checkpoint_before(Sql& sql, std::int64_t stream, std::int64_t time);
void store_checkpoint(Sql& sql, std::int64_t stream, const Checkpoint& checkpoint);
void delete_checkpoints(Sql& sql, std::int64_t stream, TimeSpan span);
/// Keeps fewer the older they are, and only one up to `oldest`. Returns that one's time.
std::optional<std::int64_t> thin_checkpoints(Sql& sql, std::int64_t stream, std::int64_t oldest);

}  // namespace mscred::runtime
