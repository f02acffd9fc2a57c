#include "capture/link_layers.h"

#include <pcap/dlt.h>

namespace mscred::capture {
namespace {

enum class Layer : std::uint8_t {
  ethernet,
  cooked,
  cooked_2,
  loopback,
  cisco,
  vlan,
  llc,
  mpls,
  pppoe,
  ppp,
  ip,
  other,
  cut
};

Layer first_layer(int link_type) {
  switch (link_type) {
    case DLT_EN10MB:
      return Layer::ethernet;
    case DLT_LINUX_SLL:
      return Layer::cooked;
    case DLT_LINUX_SLL2:
      return Layer::cooked_2;
    case DLT_NULL:
    case DLT_LOOP:
      return Layer::loopback;
    case DLT_C_HDLC:
      return Layer::cisco;
    case DLT_PPP:
    case DLT_PPP_SERIAL:
      return Layer::ppp;
    case DLT_PPP_ETHER:
      return Layer::pppoe;
    case DLT_RAW:
    case DLT_IPV4:
    case DLT_IPV6:
      return Layer::ip;
    default:
      return Layer::other;
  }
}

Layer layer_of_ether_type(unsigned type) {
  constexpr unsigned kLongestLength = 1500;
  switch (type) {
    case 0x0800:
    case 0x86DD:
      return Layer::ip;
    case 0x8100:
    case 0x88A8:
    case 0x9100:
      return Layer::vlan;
    case 0x8847:
    case 0x8848:
      return Layer::mpls;
    case 0x8864:
      return Layer::pppoe;
    default:
      return type <= kLongestLength ? Layer::llc : Layer::other;
  }
}

Layer skip_header(Bytes& bytes, std::size_t size, Layer next) {
  if (bytes.size() < size) return Layer::cut;
  bytes = bytes.subspan(size);
  return next;
}

Layer skip_typed_header(Bytes& bytes, std::size_t size, std::size_t type_place) {
  return bytes.size() < size
             ? Layer::cut
             : skip_header(bytes, size, layer_of_ether_type(word_at(bytes, type_place)));
}

/// A label does not say what follows the last one, so its first bits must.
Layer skip_label(Bytes& bytes) {
  if (bytes.size() < 5) return Layer::cut;
  if ((bytes[2] & 1U) == 0) return skip_header(bytes, 4, Layer::mpls);
  const unsigned version = unsigned{bytes[4]} >> 4U;
  if (version == 4 || version == 6) return skip_header(bytes, 4, Layer::ip);
  return version == 0 ? skip_header(bytes, 8, Layer::ethernet) : Layer::other;
}

Layer skip_ppp(Bytes& bytes) {
  if (bytes.size() < 2) return Layer::cut;
  if (word_at(bytes, 0) == 0xFF03) return skip_header(bytes, 2, Layer::ppp);
  const bool is_short = (bytes[0] & 1U) != 0;
  const unsigned protocol = is_short ? bytes[0] : word_at(bytes, 0);
  if (protocol == 0x281 || protocol == 0x283) return skip_header(bytes, 2, Layer::mpls);
  return skip_header(bytes, is_short ? 1 : 2,
                     protocol == 0x21 || protocol == 0x57 ? Layer::ip : Layer::other);
}

Layer skip_layer(Layer layer, Bytes& bytes) {
  switch (layer) {
    case Layer::ethernet:
      return skip_typed_header(bytes, 14, 12);
    case Layer::cooked:
      return skip_typed_header(bytes, 16, 14);
    case Layer::cooked_2:
      return skip_typed_header(bytes, 20, 0);
    case Layer::cisco:
    case Layer::vlan:
      return skip_typed_header(bytes, 4, 2);
    case Layer::loopback:
      return skip_header(bytes, 4, Layer::ip);
    case Layer::llc:
      return bytes.size() >= 8 && long_word_at(bytes, 0) == 0xAAAA0300 && word_at(bytes, 4) == 0
                 ? skip_typed_header(bytes, 8, 6)
                 : Layer::other;
    case Layer::mpls:
      return skip_label(bytes);
    case Layer::pppoe:
      return skip_header(bytes, 6, Layer::ppp);
    case Layer::ppp:
      return skip_ppp(bytes);
    default:
      return layer;
  }
}

}  // namespace

bool knows_link_type(int link_type) {
  return first_layer(link_type) != Layer::other;
}

Content strip_link_layers(int link_type, Bytes& bytes) {
  Layer layer = first_layer(link_type);
  while (layer < Layer::ip) layer = skip_layer(layer, bytes);
  if (layer == Layer::cut) return Content::malformed;
  return layer == Layer::ip ? Content::ip : Content::other;
}

}  // namespace mscred::capture
