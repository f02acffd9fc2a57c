#include "capture/packet.h"

#include <arpa/inet.h>
#include <fmt/compile.h>

#include <algorithm>
#include <bit>
#include <random>

namespace mscred::capture {
namespace {

constexpr Address kMappedPrefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};
constexpr std::size_t kIpv4Start = 12;

bool is_ipv4(const Address& address) {
  return std::equal(address.begin(), address.begin() + kIpv4Start, kMappedPrefix.begin());
}

std::uint64_t folded_product(std::uint64_t a, std::uint64_t b) {
  const auto product = static_cast<__uint128_t>(a) * b;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
}

}  // namespace

Address ipv4_address(std::span<const std::uint8_t, 4> bytes) {
  Address address = kMappedPrefix;
  std::ranges::copy(bytes, address.begin() + kIpv4Start);
  return address;
}

std::optional<Address> parse_address(const std::string& text) {
  Address address = kMappedPrefix;
  const bool is_read = inet_pton(AF_INET, text.c_str(), &address[kIpv4Start]) == 1 ||
                       inet_pton(AF_INET6, text.c_str(), address.data()) == 1;
  return is_read ? std::optional(address) : std::nullopt;
}

std::string address_text(const Address& address) {
  if (is_ipv4(address))
    return fmt::format(FMT_COMPILE("{}.{}.{}.{}"), address[12], address[13], address[14],
                       address[15]);
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(AF_INET6, address.data(), text.data(), text.size());
}

bool is_for_many(const Address& address) {
  return is_ipv4(address) ? address[kIpv4Start] >= 224 || address.back() == 0xFF
                          : address[0] == 0xFF;
}

std::size_t EndpointsHash::operator()(const Endpoints& ends) const {
  static const auto keys = [] {
    std::array<std::uint64_t, 6> drawn{};
    std::random_device device;
    for (std::uint64_t& key : drawn) key = std::uniform_int_distribution<std::uint64_t>()(device);
    return drawn;
  }();
  const auto from = std::bit_cast<std::array<std::uint64_t, 2>>(ends.source);
  const auto to = std::bit_cast<std::array<std::uint64_t, 2>>(ends.destination);
  const std::uint64_t rest = std::uint64_t{ends.protocol} << 32U |
                             std::uint64_t{ends.source_port} << 16U | ends.destination_port;
  return folded_product(folded_product(from[0] ^ keys[0], from[1] ^ keys[1]) ^ rest ^ keys[4],
                        folded_product(to[0] ^ keys[2], to[1] ^ keys[3]) ^ keys[5]);
}

}  // namespace mscred::capture
