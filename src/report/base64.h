#pragma once

#include <sodium.h>

#include <bit>
#include <span>
#include <string>

namespace mscred {

/// The bytes of an array of numbers, as the page's typed arrays read them.
template <typename Numbers>
std::string base64(const Numbers& numbers) {
  static_assert(std::endian::native == std::endian::little);
  constexpr int kVariant = sodium_base64_VARIANT_ORIGINAL;
  const auto bytes = std::as_bytes(std::span(numbers));
  std::string text(sodium_base64_encoded_len(bytes.size(), kVariant), '\0');
  sodium_bin2base64(text.data(), text.size(), reinterpret_cast<const unsigned char*>(bytes.data()),
                    bytes.size(), kVariant);
  text.pop_back();  // libsodium's terminator
  return text;
}

}  // namespace mscred
