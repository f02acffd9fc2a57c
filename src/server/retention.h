#pragma once

#include <stop_token>

#include "server/database.h"

namespace mscred::server {

/// Deletes what has been kept for long enough, in transactions too short to hold up a request.
void sweep(Database& database, const std::stop_token& stop);

}  // namespace mscred::server
