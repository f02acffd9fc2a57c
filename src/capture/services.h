#pragma once

#include <string_view>

#include "capture/packet.h"

namespace mscred::capture {

// A service is known by its port alone, as no payload is read.

/// Whether a port is more likely a server's than a client's.
bool is_server_port(std::uint16_t port);

/// "other" for a port without a name.
std::string_view service_name(const Endpoints& ends);
/// As NSL-KDD spells it.
std::string_view kdd_service_name(const Endpoints& ends);

/// "tcp", "udp", "icmp" or "other".
std::string_view protocol_name(const Endpoints& ends);

}  // namespace mscred::capture
