#pragma once

#include <map>
#include <vector>

#include "capture/connection.h"

namespace mscred::capture {

inline constexpr std::array kTotalNames{"tcp_packets", "tcp_bytes",     "udp_packets",
                                        "udp_bytes",   "other_packets", "other_bytes",
                                        "connections", "unanswered"};
using Totals = std::array<double, kTotalNames.size()>;

/// What a network has carried since the last such batch.
struct Traffic {
  std::vector<Connection> connections;    ///< that have ended
  std::map<std::int64_t, Totals> totals;  ///< by minute since 1970
  bool is_first = false;                  ///< of a live capture
};

struct CaptureCounts {
  std::size_t packets = 0;
  std::size_t not_ip = 0;
  std::size_t skipped = 0;  ///< cut or malformed
  std::size_t drops = 0;    ///< by the system, before they could be read
  std::size_t connections = 0;
  std::size_t open_connections = 0;
  std::size_t evicted = 0;

  std::size_t used() const { return packets - not_ip - skipped; }
};

}  // namespace mscred::capture
