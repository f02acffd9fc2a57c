#pragma once

#include "capture/packet.h"

namespace mscred::capture {

using Bytes = std::span<const std::uint8_t>;

/// In network order. The bytes must be there.
inline std::uint16_t word_at(Bytes bytes, std::size_t place) {
  return static_cast<std::uint16_t>(unsigned{bytes[place]} << 8U | bytes[place + 1]);
}

inline std::uint32_t long_word_at(Bytes bytes, std::size_t place) {
  return std::uint32_t{word_at(bytes, place)} << 16U | word_at(bytes, place + 2);
}

enum class Content : std::uint8_t { ip, other, malformed };

bool knows_link_type(int link_type);

/// Removes all that comes before a frame's IP header: its link's header, VLANs, MPLS and PPPoE.
Content strip_link_layers(int link_type, Bytes& bytes);

}  // namespace mscred::capture
