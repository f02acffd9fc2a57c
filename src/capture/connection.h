#pragma once

#include <string_view>

#include "capture/packet.h"

namespace mscred::capture {

/// What one end has sent.
struct Side {
  std::uint64_t packets = 0;
  std::uint64_t ip_bytes = 0;
  std::uint64_t payload_bytes = 0;
  std::uint32_t largest = 0;  ///< in IP bytes
  std::uint8_t flags = 0;     ///< of all its TCP packets

  bool has(unsigned flag) const { return (flags & flag) != 0; }
  bool is_silent() const { return packets == 0 && flags == 0; }
};

/// Of the source's last connections, with this one.
struct SourceCounts {
  std::uint8_t connections = 0;
  std::uint8_t destinations = 0;
  std::uint8_t ports = 0;
  std::uint8_t unanswered = 0;
};

/// Of a window of everyone's last connections, with this one.
struct KddCounts {
  struct Tally {
    std::uint32_t connections = 0;
    std::uint32_t syn_errors = 0;
    std::uint32_t rejected = 0;
    std::uint32_t kinds = 0;  ///< a host's services, or a service's hosts
  };

  Tally host;
  Tally service;
  std::uint32_t host_and_service = 0;
  std::uint32_t host_and_source_port = 0;
};

struct Connection {
  Endpoints ends;  ///< The source began it.
  std::int64_t start = 0;
  std::int64_t end = 0;
  Side source;
  Side destination;
  std::int64_t longest_gap = 0;
  std::uint32_t urgent = 0;
  std::uint32_t wrong_fragments = 0;
  bool is_from_log = false;  ///< Its largest packets and longest gap are unknown.
  SourceCounts recent;
  KddCounts last_seconds;
  KddCounts last_connections;

  /// One of Zeek's: S0, SF, REJ...
  std::string_view state() const;
  /// ICMP that reports a fault. It answers another's packet, so it says little of its sender.
  bool is_error_message() const;
  /// Its source sent a SYN, and never went on.
  bool is_half_open() const { return source.has(kSyn) && !source.has(kAck); }
  /// It asked one host for something, and got silence or a refusal, or left it half open.
  bool is_unanswered() const;
};

}  // namespace mscred::capture
