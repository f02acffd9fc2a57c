#pragma once

#include <fmt/format.h>

#include "server/http_error.h"
#include "server/storage/sql.h"

namespace mscred::server {

inline constexpr size_t kLongestName = 64;
inline constexpr const char* kSelectUsers =
    R"(SELECT id, name, role, created AS "created:instant" FROM users )";

/// Throws a 404 if there is none.
inline Json user_json(Sql& sql, std::int64_t id) {
  Json user = sql.object(std::string(kSelectUsers) + "WHERE id = ?", id);
  if (user.is_null()) not_found(fmt::format("user {}", id));
  return user;
}

}  // namespace mscred::server
