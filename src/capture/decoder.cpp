#include "capture/decoder.h"

#include <algorithm>

namespace mscred::capture {
namespace {

constexpr std::size_t kIpv4Header = 20;
constexpr std::size_t kIpv6Header = 40;
constexpr std::size_t kTcpHeader = 20;
constexpr std::size_t kUdpHeader = 8;
constexpr std::size_t kIcmpHeader = 8;

using TypePair = std::pair<std::uint8_t, std::uint8_t>;
// Requests and their answers.
constexpr std::array<TypePair, 5> kIcmpPairs{{{8, 0}, {10, 9}, {13, 14}, {15, 16}, {17, 18}}};
constexpr std::array<TypePair, 6> kIcmp6Pairs{
    {{128, 129}, {130, 131}, {133, 134}, {135, 136}, {139, 140}, {144, 145}}};

/// Sets the body, which ends where the packet does, and not where its frame's padding does.
bool find_body(Bytes bytes, std::size_t header, std::size_t total, Datagram& datagram) {
  if (header > std::min(total, bytes.size())) return false;
  datagram.header_bytes = header;
  datagram.body_bytes = total - header;
  datagram.body = bytes.first(std::min(total, bytes.size())).subspan(header);
  return true;
}

// In both versions, a card that segments packets itself leaves their length as 0.

bool read_ipv4(Bytes bytes, std::size_t wire_bytes, Datagram& datagram) {
  if (bytes.size() < kIpv4Header) return false;
  const std::size_t header = std::size_t{4} * (bytes[0] & 0xFU);
  const std::size_t stated = word_at(bytes, 2);
  const unsigned fragment = word_at(bytes, 6);
  datagram.ends = {ipv4_address(bytes.subspan<12, 4>()), ipv4_address(bytes.subspan<16, 4>()), 0, 0,
                   bytes[9]};
  datagram.id = word_at(bytes, 4);
  datagram.offset = std::size_t{8} * (fragment & 0x1FFFU);
  datagram.has_more = (fragment & 0x2000U) != 0;
  return header >= kIpv4Header && stated <= wire_bytes &&
         find_body(bytes, header, stated == 0 ? wire_bytes : stated, datagram);
}

bool read_ipv6(Bytes bytes, std::size_t wire_bytes, Datagram& datagram) {
  constexpr std::uint8_t kHopByHop = 0;
  constexpr std::uint8_t kRouting = 43;
  constexpr std::uint8_t kFragment = 44;
  constexpr std::uint8_t kAuthentication = 51;
  constexpr std::uint8_t kNoNextHeader = 59;
  constexpr std::uint8_t kOptions = 60;
  if (bytes.size() < kIpv6Header) return false;
  std::uint8_t& next = datagram.ends.protocol = bytes[6];
  const std::size_t stated = kIpv6Header + word_at(bytes, 4);
  const std::size_t total = stated == kIpv6Header && next != kNoNextHeader ? wire_bytes : stated;
  std::ranges::copy(bytes.subspan<8, 16>(), datagram.ends.source.begin());
  std::ranges::copy(bytes.subspan<24, 16>(), datagram.ends.destination.begin());
  std::size_t header = kIpv6Header;
  while (!datagram.is_fragment() && (next == kHopByHop || next == kRouting || next == kFragment ||
                                     next == kAuthentication || next == kOptions)) {
    if (bytes.size() < header + 8) return false;
    const Bytes extension = bytes.subspan(header);
    if (next == kFragment) {
      datagram.offset = word_at(extension, 2) & 0xFFF8U;
      datagram.has_more = (extension[3] & 1U) != 0;
      datagram.id = long_word_at(extension, 4);
    }
    header +=
        next == kFragment ? 8 : 8 + std::size_t{extension[1]} * (next == kAuthentication ? 4 : 8);
    next = extension[0];
  }
  if (total > wire_bytes || !find_body(bytes, header, total, datagram)) return false;
  // The whole has no fragment header.
  if (datagram.is_fragment()) datagram.header_bytes -= 8;
  return true;
}

std::uint8_t icmp_destination_port(std::span<const TypePair> pairs, std::uint8_t type,
                                   std::uint8_t code) {
  for (const auto& [request, answer] : pairs) {
    if (type == request || type == answer) return type == request ? answer : request;
  }
  return code;
}

std::optional<Packet> read_transport(const Datagram& datagram) {
  const Bytes body = datagram.body;
  Packet packet{.ends = datagram.ends,
                .ip_bytes = static_cast<std::uint32_t>(datagram.header_bytes + datagram.body_bytes),
                .wrong_fragments = datagram.wrong_fragments};
  Endpoints& ends = packet.ends;
  std::size_t header = 0;
  if (ends.protocol == kTcp || ends.protocol == kUdp) {
    header = ends.protocol == kTcp ? kTcpHeader : kUdpHeader;
    if (body.size() < header) return std::nullopt;
    ends.source_port = word_at(body, 0);
    ends.destination_port = word_at(body, 2);
  }
  if (ends.protocol == kTcp) {
    header = std::size_t{4} * (unsigned{body[12]} >> 4U);
    if (header < kTcpHeader || header > datagram.body_bytes) return std::nullopt;
    packet.sequence = long_word_at(body, 4);
    packet.flags = body[13];
  } else if (ends.is_icmp()) {
    header = kIcmpHeader;
    if (body.size() < header) return std::nullopt;
    ends.source_port = body[0];
    ends.destination_port = ends.protocol == kIcmp
                                ? icmp_destination_port(kIcmpPairs, body[0], body[1])
                                : icmp_destination_port(kIcmp6Pairs, body[0], body[1]);
  }
  packet.payload_bytes = static_cast<std::uint32_t>(datagram.body_bytes - header);
  return packet;
}

}  // namespace

std::optional<Packet> Decoder::decode(const Frame& frame) {
  const auto skip = [](std::size_t& count) {
    ++count;
    return std::nullopt;
  };
  Bytes bytes = frame.bytes;
  const Content content = strip_link_layers(frame.link_type, bytes);
  if (content == Content::other) return skip(not_ip_);
  if (content == Content::malformed || bytes.empty()) return skip(malformed_);
  const std::size_t wire_bytes =
      std::max(frame.wire_bytes, frame.bytes.size()) - (frame.bytes.size() - bytes.size());
  const unsigned version = unsigned{bytes[0]} >> 4U;
  Datagram datagram;
  const bool is_sound = version == 4 ? read_ipv4(bytes, wire_bytes, datagram)
                                     : version == 6 && read_ipv6(bytes, wire_bytes, datagram);
  if (!is_sound) return skip(malformed_);
  if (datagram.is_fragment()) {
    const std::optional<Datagram> whole = fragments_.add(datagram, frame.time);
    if (!whole) return std::nullopt;
    datagram = *whole;
  }
  const std::optional<Packet> packet = read_transport(datagram);
  return packet ? packet : skip(malformed_);
}

}  // namespace mscred::capture
