#pragma once

// Muted signals and maintenance windows. Their times are the stream's own.

#include "runtime/storage/reading_store.h"

namespace mscred::runtime {

struct Mute {
  std::optional<std::string> signal;  ///< none for a maintenance window
  std::int64_t start = 0;
  std::optional<std::int64_t> end;
  std::string note;
  std::string who;
};

/// Returns its id. Throws `InputError` if the stream has too many.
std::int64_t add_mute(Sql& sql, std::int64_t stream, const Mute& mute);
/// Ends one that is under way at the head, and deletes one that has not begun. What it has covered
/// stays covered, unless it is to be erased. Throws `NotFound`.
void lift_mute(Sql& sql, std::int64_t stream, std::int64_t id, std::int64_t head, bool erase);
void delete_mutes(Sql& sql, std::int64_t stream);
/// The newest first. Each says whether it is `active` at the head.
Json list_mutes(Sql& sql, std::int64_t stream, TimeKind kind, std::int64_t head);

/// With no signal: whether the stream is under maintenance.
bool is_muted(Sql& sql, std::int64_t stream, const std::optional<std::string>& signal,
              std::int64_t time);
/// Whether it is under "maintenance" at that time, and its muted "signals".
Json mutes_at(Sql& sql, std::int64_t stream, std::int64_t time);
std::vector<Mute> load_mutes(Sql& sql, std::int64_t stream);

}  // namespace mscred::runtime
