// The transforms of Winograd's method, to the points and back.
// Highway includes this file once per instruction set.
#if defined(MSCRED_CPU_WINOGRAD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MSCRED_CPU_WINOGRAD_INL_H
#undef MSCRED_CPU_WINOGRAD_INL_H
#else
#define MSCRED_CPU_WINOGRAD_INL_H
#endif

#include <hwy/highway.h>

#include "kernels/cpu/simd_kernels.h"
#include "kernels/cpu/unroll.h"
#include "kernels/cpu/winograd_matrices.h"

HWY_BEFORE_NAMESPACE();
namespace mscred::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FullTag = hn::ScalableTag<float>;
using FullVector = hn::Vec<FullTag>;

template <size_t kSide, size_t kTerms>
constexpr auto kEvaluation = evaluation<kSide, kTerms>();
template <size_t kSide>
constexpr auto kInterpolation = interpolation<kSide>();
template <size_t kSide, size_t kTerms>
constexpr auto kReturn = transposed(kEvaluation<kSide, kTerms>);

/// Multiplies a line of load(i) by a matrix, and calls store(i, value). Once the loops unroll, the
/// coefficients are constants: zeros cost nothing, and ones an addition.
template <const auto& kMatrix, class Load, class Store>
HWY_INLINE void transform_line(const Load& load, const Store& store) {
  constexpr size_t kTerms = kMatrix[0].size();
  const FullTag d;
  FullVector terms[kTerms];  // NOLINT(*-avoid-c-arrays)
  for (size_t i = 0; i < kTerms; ++i) terms[i] = load(i);
  MSCRED_UNROLL
  for (size_t row = 0; row < kMatrix.size(); ++row) {
    auto sum = hn::Zero(d);
    bool empty = true;
    MSCRED_UNROLL
    for (size_t i = 0; i < kTerms; ++i) {
      const float factor = kMatrix[row][i];
      if (factor == 0) continue;
      const auto term = hn::Mul(hn::Set(d, factor), terms[i]);
      sum = empty ? term : hn::Add(sum, term);
      empty = false;
    }
    store(row, sum);
  }
}

/// Transforms a square of load(element, at): down the columns, then along the rows.
template <const auto& kMatrix, class Load, class Store>
HWY_INLINE void transform_square(size_t count, const Load& load, const Store& store) {
  constexpr size_t kFrom = kMatrix[0].size();
  constexpr size_t kTo = kMatrix.size();
  for (size_t at = 0; at < count; at += hn::Lanes(FullTag())) {
    FullVector half[kTo][kFrom];  // NOLINT(*-avoid-c-arrays)
    // More vectors than there are registers, so unrolling would only lengthen the code.
#pragma GCC unroll 1
    for (size_t x = 0; x < kFrom; ++x) {
      transform_line<kMatrix>([&](size_t y) HWY_ATTR { return load(y * kFrom + x, at); },
                              [&](size_t y, FullVector value) HWY_ATTR { half[y][x] = value; });
    }
#pragma GCC unroll 1
    for (size_t y = 0; y < kTo; ++y) {
      transform_line<kMatrix>([&](size_t x) HWY_ATTR { return half[y][x]; },
                              [&](size_t x, FullVector value)
                                  HWY_ATTR { store(y * kTo + x, at, value); });
    }
  }
}

template <const auto& kMatrix>
HWY_NOINLINE void to_points_by(const ToPoints& patch) {
  const ToPoints op = patch;  // A local copy cannot be aliased by the stores.
  transform_square<kMatrix>(
      op.count,
      [&](size_t i, size_t at)
          HWY_ATTR { return hn::LoadU(FullTag(), op.from[i] + op.first + at); },
      [&](size_t i, size_t at, FullVector value)
          HWY_ATTR { hn::StoreU(value, FullTag(), op.points + i * op.point_stride + at); });
}

template <const auto& kMatrix>
HWY_NOINLINE void from_points_by(const FromPoints& patch) {
  const FromPoints op = patch;
  const FullTag d;
  transform_square<kMatrix>(
      op.count,
      [&](size_t i, size_t at)
          HWY_ATTR { return hn::LoadU(d, op.points + i * op.point_stride + at); },
      [&](size_t i, size_t at, FullVector value) HWY_ATTR {
        const auto start = hn::LoadU(d, op.start[i] + op.start_offset + at);
        hn::StoreU(hn::Add(start, value), d, op.to[i] + op.to_offset + at);
      });
}

template <size_t kSide>
HWY_NOINLINE void taps_to_points(const TapsToPoints& taps) {
  const TapsToPoints op = taps;
  const FullTag d;
  const auto upper = hn::Set(d, kEvaluation<kSide, 2>[op.row][0]);
  const auto lower = hn::Set(d, kEvaluation<kSide, 2>[op.row][1]);
  // The first four rows each fetch one tap of the stretch that comes next.
  const float* next = op.taps + op.row % 4 * op.tap_stride + op.count;
  for (size_t at = 0; at < op.count; at += hn::Lanes(d)) {
    __builtin_prefetch(next + at, 0, 2);
    const auto tap = [&](size_t i)
                         HWY_ATTR { return hn::LoadU(d, op.taps + i * op.tap_stride + at); };
    transform_line<kEvaluation<kSide, 2>>(
        [&](size_t x) HWY_ATTR { return hn::MulAdd(upper, tap(x), hn::Mul(lower, tap(2 + x))); },
        [&](size_t x, FullVector value)
            HWY_ATTR { hn::StoreU(value, d, op.points + x * op.point_stride + at); });
  }
}

template <size_t kSide>
constexpr TileTransforms kTileTransforms{.side = kSide,
                                         .input = to_points_by<kInterpolation<kSide>>,
                                         .filter = taps_to_points<kSide>,
                                         .output = from_points_by<kReturn<kSide, kSide>>,
                                         .output_gradient = to_points_by<kEvaluation<kSide, kSide>>,
                                         .filter_gradient = from_points_by<kReturn<kSide, 2>>};

}  // namespace mscred::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
