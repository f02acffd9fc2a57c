#pragma once

// For loops over a row's signals. They take the same steps at any vector width and with no fused
// multiply-add, so every processor gives the same result.

#include <bit>
#include <cstdint>
#include <numbers>

/// Compiles a file's own function a second time, for processors with wider vectors. Clang would
/// leave out the templates that only such a function uses.
#if defined(__x86_64__) && !defined(__clang__)
#define MSCRED_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define MSCRED_VECTORISED
#endif

namespace mscred {

/// The natural logarithm of a number of at least 1, to two units in the last place. Unlike
/// `std::log`, it lets a loop be vectorised.
inline float vector_log(float value) {
  constexpr auto kLowest = std::bit_cast<std::int32_t>(std::numbers::sqrt2_v<float> / 2);
  constexpr int kFractionBits = 23;
  const auto bits = std::bit_cast<std::int32_t>(value);
  const std::int32_t doublings = (bits - kLowest) >> kFractionBits;
  const auto rest = std::bit_cast<float>(bits - (doublings << kFractionBits));
  // log(rest) = 2 atanh(z), whose series needs five terms for |z| < 0.172.
  const float z = (rest - 1) / (rest + 1);
  const float square = z * z;
  const float tail = 2.0F / 3 + square * (2.0F / 5 + square * (2.0F / 7 + square * (2.0F / 9)));
  return static_cast<float>(doublings) * std::numbers::ln2_v<float> + (2 * z + z * square * tail);
}

/// Like `std::min`, `std::max` and `std::clamp`, whose references keep a loop from being
/// vectorised.
inline float lesser(float a, float b) {
  return b < a ? b : a;
}
inline float greater(float a, float b) {
  return a < b ? b : a;
}
inline float within(float value, float low, float high) {
  return greater(low, lesser(value, high));
}

}  // namespace mscred
