#pragma once

// NOLINTBEGIN

#include <bit>
#include <cmath>
#include <cstdint>

/// The 16 bits are decoded by arithmetic, as not every compiler has a half type.
struct __half {
  std::uint16_t bits;

  explicit operator float() const {
    const std::uint32_t size = bits & 0x7FFFU;
    const float value = size > 0x7C00    ? NAN
                        : size == 0x7C00 ? INFINITY
                                         : std::bit_cast<float>(size << 13U) * 0x1p112F;
    return bits >> 15U ? -value : value;
  }
};

inline __half __float2half_rn(float value) {
  const std::uint32_t sign = std::bit_cast<std::uint32_t>(value) >> 31U << 15U;
  const float size = std::abs(value);
  std::uint32_t bits = std::isnan(value) ? 0x7FFF : 0x7C00;
  if (size < 0x1p-14F) {
    bits = static_cast<std::uint32_t>(std::lrint(size * 0x1p24F));
  } else if (size < 0x1p16F) {
    const auto wide = std::bit_cast<std::uint32_t>(size) - (112U << 23U);
    bits = (wide + 0xFFF + (wide >> 13U & 1U)) >> 13U;
  }
  return {static_cast<std::uint16_t>(sign | bits)};
}

// NOLINTEND
