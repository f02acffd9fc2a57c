#pragma once

#include "server/database.h"
#include "server/newsroom.h"

namespace mscred::server {

struct StreamTools {
  Database& database;
  std::shared_ptr<const Backend> backend;
  const Newsroom& news;
};

}  // namespace mscred::server
