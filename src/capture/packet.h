#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace mscred::capture {

/// IPv4 is kept as IPv6 maps it.
using Address = std::array<std::uint8_t, 16>;

Address ipv4_address(std::span<const std::uint8_t, 4> bytes);
std::optional<Address> parse_address(const std::string& text);
std::string address_text(const Address& address);
/// Multicast, or broadcast as far as the address alone can show.
bool is_for_many(const Address& address);

inline constexpr std::uint8_t kIcmp = 1;
inline constexpr std::uint8_t kTcp = 6;
inline constexpr std::uint8_t kUdp = 17;
inline constexpr std::uint8_t kIcmp6 = 58;

inline constexpr unsigned kFin = 1;
inline constexpr unsigned kSyn = 2;
inline constexpr unsigned kRst = 4;
inline constexpr unsigned kAck = 16;
inline constexpr unsigned kUrg = 32;

/// As in Zeek, ICMP's source port is its type. Its destination port is the type that answers it, or
/// else its code.
struct Endpoints {
  Address source{};
  Address destination{};
  std::uint16_t source_port = 0;
  std::uint16_t destination_port = 0;
  std::uint8_t protocol = 0;

  bool operator==(const Endpoints&) const = default;
  Endpoints reversed() const {
    return {destination, source, destination_port, source_port, protocol};
  }
  bool is_icmp() const { return protocol == kIcmp || protocol == kIcmp6; }
};

/// Keyed anew in each process, so that no sender can make many connections collide.
struct EndpointsHash {
  using is_avalanching = void;

  std::size_t operator()(const Endpoints& ends) const;
};

/// What the headers of one IP datagram say.
struct Packet {
  Endpoints ends;
  std::uint32_t ip_bytes = 0;
  std::uint32_t payload_bytes = 0;
  std::uint32_t sequence = 0;
  std::uint8_t flags = 0;
  std::uint8_t wrong_fragments = 0;
};

/// As libpcap gives it.
struct Frame {
  std::int64_t time = 0;
  int link_type = 0;
  std::span<const std::uint8_t> bytes;
  std::size_t wire_bytes = 0;  ///< before the capture cut it
};

}  // namespace mscred::capture
