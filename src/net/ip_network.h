#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace mscred {

/// A range of IPv4 or IPv6 addresses, or a single one. IPv4 is kept as IPv6 maps it.
class IpNetwork {
 public:
  /// "10.0.0.7", "10.0.0.0/8" or "2001:db8::/32".
  static std::optional<IpNetwork> parse(const std::string& text);

  bool is_single() const { return prefix_ == kBits; }
  bool contains(const IpNetwork& other) const;
  /// The one spelling that each has.
  std::string text() const;

 private:
  static constexpr unsigned kBits = 128;
  using Bytes = std::array<std::uint8_t, kBits / 8>;

  static Bytes first_bits(Bytes bytes, unsigned count);

  Bytes bytes_{};
  unsigned prefix_ = kBits;
};

}  // namespace mscred
