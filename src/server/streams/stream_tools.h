#pragma once

#include "server/storage/database.h"
#include "server/streams/newsroom.h"

namespace mscred::server {

struct StreamTools {
  Database& database;
  std::shared_ptr<const Backend> backend;
  const Newsroom& news;
};

}  // namespace mscred::server
