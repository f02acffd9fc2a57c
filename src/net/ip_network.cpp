#include "net/ip_network.h"

#include <arpa/inet.h>

#include <algorithm>

#include "core/text.h"

namespace mscred {
namespace {

constexpr unsigned kMappingBits = 96;
constexpr std::array<std::uint8_t, 16> kMapping{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};

}  // namespace

std::optional<IpNetwork> IpNetwork::parse(const std::string& text) {
  if (text.find('\0') != std::string::npos) return std::nullopt;
  const std::size_t slash = text.find('/');
  const std::string address = text.substr(0, slash);
  IpNetwork network;
  network.bytes_ = kMapping;
  const bool is_v4 = inet_pton(AF_INET, address.c_str(), &network.bytes_[kMappingBits / 8]) == 1;
  if (!is_v4 && inet_pton(AF_INET6, address.c_str(), network.bytes_.data()) != 1)
    return std::nullopt;
  if (slash == std::string::npos) return network;
  const auto bits = number_in<std::uint8_t>(std::string_view(text).substr(slash + 1));
  network.prefix_ = bits.value_or(0) + (is_v4 ? kMappingBits : 0);
  if (!bits || network.prefix_ > kBits) return std::nullopt;
  network.bytes_ = first_bits(network.bytes_, network.prefix_);
  return network;
}

IpNetwork::Bytes IpNetwork::first_bits(Bytes bytes, unsigned count) {
  for (std::uint8_t& byte : bytes) {
    const unsigned kept = std::min(count, 8U);
    byte &= static_cast<std::uint8_t>(0xFF00U >> kept);
    count -= kept;
  }
  return bytes;
}

bool IpNetwork::contains(const IpNetwork& other) const {
  return other.prefix_ >= prefix_ && first_bits(other.bytes_, prefix_) == bytes_;
}

std::string IpNetwork::text() const {
  const unsigned skipped = first_bits(bytes_, kMappingBits) == kMapping ? kMappingBits : 0;
  std::array<char, INET6_ADDRSTRLEN> address{};
  inet_ntop(skipped > 0 ? AF_INET : AF_INET6, &bytes_[skipped / 8], address.data(), address.size());
  return address.data() + (is_single() ? "" : "/" + std::to_string(prefix_ - skipped));
}

}  // namespace mscred
