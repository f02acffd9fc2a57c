#pragma once

// What each source needs to go on after a restart.

#include "runtime/storage/sql.h"

namespace mscred::runtime {

/// Null if there is none.
inline Json load_cursor(Sql& sql, const std::string& source, const std::string& key) {
  Cursor row = sql.query("SELECT state FROM cursors WHERE source = ? AND key = ?", source, key);
  return row.next() ? Json::parse(row.text("state")) : Json();
}

inline void store_cursor(Sql& sql, const std::string& source, const std::string& key,
                         const Json& state) {
  sql.run("REPLACE INTO cursors VALUES (?, ?, ?)", source, key, json_text(state));
}

}  // namespace mscred::runtime
