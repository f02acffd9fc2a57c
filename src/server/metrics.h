#pragma once

#include "server/server_context.h"

namespace mscred::server {

size_t resident_bytes();

/// In Prometheus' text format.
std::string prometheus_text(const ServerContext& context);

}  // namespace mscred::server
