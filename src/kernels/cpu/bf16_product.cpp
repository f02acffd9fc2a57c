#include "kernels/cpu/bf16_product.h"

#ifdef __x86_64__
#include <immintrin.h>

#include <algorithm>

#include "kernels/cpu/unroll.h"

// Highway 1.0 has no target with these instructions.
#define MSCRED_BF16 __attribute__((target("avx512f,avx512bw,avx512bf16")))

// NOLINTBEGIN(portability-simd-intrinsics, *-avoid-c-arrays, google-readability-casting,
// *-c-style-cast)
namespace mscred::cpu {
namespace {

constexpr size_t kBf16Lanes = 16;
constexpr size_t kBf16Pairs = kPointChannels / 2;
constexpr size_t kBf16Rows = 8;
static_assert(kPointChannels == 2 * kBf16Lanes && kMaxPointColumns == 2 * kBf16Lanes);

/// For each pair of channels, both halves of a panel's columns.
using PairedPanel = __m512i[kBf16Pairs][2];

MSCRED_BF16 __m512i rounded(const float* first, const float* second) {
  return (__m512i)_mm512_cvtne2ps_pbh(_mm512_loadu_ps(second), _mm512_loadu_ps(first));
}

MSCRED_BF16 void pair_rows(const float* panel, PairedPanel& paired) {
  static constexpr auto kInterleave = [] {
    std::array<std::uint16_t, 2 * kBf16Lanes> places{};
    for (size_t i = 0; i < places.size(); ++i)
      places.at(i) = static_cast<std::uint16_t>(i / 2 + i % 2 * kBf16Lanes);
    return places;
  }();
  const __m512i places = _mm512_loadu_si512(kInterleave.data());
  for (size_t pair = 0; pair < kBf16Pairs; ++pair) {
    for (size_t half = 0; half < 2; ++half) {
      const float* upper = panel + 2 * pair * kMaxPointColumns + half * kBf16Lanes;
      paired[pair][half] =
          _mm512_permutexvar_epi16(places, rounded(upper, upper + kMaxPointColumns));
    }
  }
}

template <size_t kRows>
MSCRED_BF16 void multiply_pairs(const float* inputs, const PairedPanel& panel, float* sums,
                                bool accumulate) {
  std::int32_t pairs[kRows][kBf16Pairs];
  __m512 tile[2 * kRows];
  for (size_t row = 0; row < kRows; ++row) {
    const float* own = inputs + row * kPointChannels;
    _mm512_storeu_si512(pairs[row], rounded(own, own + kBf16Lanes));
  }
  for (size_t i = 0; i < 2 * kRows; ++i)
    tile[i] = accumulate ? _mm512_loadu_ps(sums + i * kBf16Lanes) : _mm512_setzero_ps();
#pragma GCC unroll 1
  for (size_t pair = 0; pair < kBf16Pairs; ++pair) {
    MSCRED_UNROLL
    for (size_t row = 0; row < kRows; ++row) {
      const auto factors = (__m512bh)_mm512_set1_epi32(pairs[row][pair]);
      for (size_t half = 0; half < 2; ++half) {
        __m512& sum = tile[2 * row + half];
        sum = _mm512_dpbf16_ps(sum, factors, (__m512bh)panel[pair][half]);
      }
    }
  }
  for (size_t i = 0; i < 2 * kRows; ++i) _mm512_storeu_ps(sums + i * kBf16Lanes, tile[i]);
}

MSCRED_BF16 void multiply_points_in_bf16(const PointProducts& op) {
  PairedPanel panel;
  for (size_t point = 0; point < op.points; ++point) {
    pair_rows(op.panels + point * op.panels_stride, panel);
    for (size_t row = 0; row < op.rows;) {
      const float* inputs = op.inputs + point * op.inputs_stride + row * kPointChannels;
      float* sums = op.sums + point * op.sums_stride + row * kMaxPointColumns;
      const size_t rows = op.rows - row >= kBf16Rows ? kBf16Rows : 2;
      const size_t done = point * op.rows + row;
      for (size_t i = done; i < std::min(done + rows, op.upcoming.size()); ++i)
        __builtin_prefetch(op.upcoming[i] + op.upcoming_offset, 0, 2);
      (rows == 2 ? multiply_pairs<2> : multiply_pairs<kBf16Rows>)(inputs, panel, sums,
                                                                  op.accumulate);
      row += rows;
    }
  }
}

}  // namespace

const SimdKernels* with_bf16_products(const SimdKernels& avx512) {
  if (!__builtin_cpu_supports("avx512bf16") || avx512.point_columns != kMaxPointColumns)
    return nullptr;
  static const auto kInFloat32 = avx512.multiply_points;
  static const SimdKernels kWithBf16 = [&] {
    SimdKernels kernels = avx512;
    kernels.name = "avx512-bf16";
    // The transforms amplify a rounding of 2^-9.
    kernels.operand_epsilon = 0x1p-6;
    // The weights' gradients stay exact.
    kernels.multiply_points = [](const PointProducts& op) {
      op.transposed ? kInFloat32(op) : multiply_points_in_bf16(op);
    };
    return kernels;
  }();
  return &kWithBf16;
}

}  // namespace mscred::cpu
// NOLINTEND(portability-simd-intrinsics, *-avoid-c-arrays, google-readability-casting,
// *-c-style-cast)
#else
const mscred::cpu::SimdKernels* mscred::cpu::with_bf16_products(const SimdKernels& /*avx512*/) {
  return nullptr;
}
#endif
