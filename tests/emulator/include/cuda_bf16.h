#pragma once

// NOLINTBEGIN

#include <bit>
#include <cmath>
#include <cstdint>

struct __nv_bfloat16 {
  std::uint16_t bits;

  explicit operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }
};

inline __nv_bfloat16 __float2bfloat16_rn(float value) {
  if (std::isnan(value)) return {0x7FFF};
  const auto wide = std::bit_cast<std::uint32_t>(value);
  return {static_cast<std::uint16_t>((wide + 0x7FFF + (wide >> 16U & 1U)) >> 16U)};
}

// NOLINTEND
