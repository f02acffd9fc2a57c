// The transforms of Winograd's method, to the points and back.
// Highway includes this file once per instruction set.
#if defined(MSCRED_CPU_WINOGRAD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MSCRED_CPU_WINOGRAD_INL_H
#undef MSCRED_CPU_WINOGRAD_INL_H
#else
#define MSCRED_CPU_WINOGRAD_INL_H
#endif

#include <hwy/highway.h>

#include "kernels/cpu/activations-inl.h"
#include "kernels/cpu/simd_kernels.h"
#include "kernels/cpu/unroll.h"
#include "kernels/cpu/winograd_matrices.h"

HWY_BEFORE_NAMESPACE();
namespace mscred::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FullTag = hn::ScalableTag<float>;
using FullVector = hn::Vec<FullTag>;

template <size_t kFinite, size_t kTerms>
constexpr auto kEvaluation = evaluation<kFinite, kTerms>();
template <size_t kFinite>
constexpr auto kInterpolation = interpolation<kFinite>();
template <size_t kFinite, size_t kTerms>
constexpr auto kReturn = transposed(kEvaluation<kFinite, kTerms>);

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

/// Apart from the transforms, which would each hold several copies of it.
inline HWY_NOINLINE void activate_pixels(const FromPoints& patch, size_t pixels) {
  const FromPoints op = patch;
  const FullTag d;
  for (size_t i = 0; i < pixels; ++i) {
    float* values = op.to[i] + op.to_offset;
    for (size_t at = 0; at < op.count; at += hn::Lanes(d))
      hn::StoreU(activated(d, op.activation, hn::LoadU(d, values + at)), d, values + at);
  }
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
  if (op.activation != Activation::none) activate_pixels(op, kMatrix.size() * kMatrix.size());
}

template <size_t kFinite, size_t kKernel>
HWY_NOINLINE void taps_to_points(const TapsToPoints& taps) {
  const TapsToPoints op = taps;
  const FullTag d;
  const std::array<float, kKernel> down = kEvaluation<kFinite, kKernel>[op.row];
  // Between them, the rows fetch the taps of the stretch that comes next.
  constexpr size_t kTaps = kKernel * kKernel;
  std::array<const float*, (kTaps + kFinite) / (kFinite + 1)> next{};
  for (size_t i = 0; i < next.size(); ++i)
    next[i] = op.taps + (op.row * next.size() + i) % kTaps * op.tap_stride + op.count;
  for (size_t at = 0; at < op.count; at += hn::Lanes(d)) {
    for (const float* tap : next) __builtin_prefetch(tap + at, 0, 2);
    transform_line<kEvaluation<kFinite, kKernel>>(
        [&](size_t x) HWY_ATTR {
          const auto tap = [&](size_t y) HWY_ATTR {
            return hn::LoadU(d, op.taps + (y * kKernel + x) * op.tap_stride + at);
          };
          auto sum = hn::Mul(hn::Set(d, down.back()), tap(kKernel - 1));
          for (size_t y = 0; y + 1 < kKernel; ++y)
            sum = hn::MulAdd(hn::Set(d, down[y]), tap(y), sum);
          return sum;
        },
        [&](size_t x, FullVector value)
            HWY_ATTR { hn::StoreU(value, d, op.points + x * op.point_stride + at); });
  }
}

template <size_t kSide, size_t kKernel, size_t kFinite = kSide + kKernel - 2>
constexpr TileTransforms kTileTransforms{
    .side = kSide,
    .kernel = kKernel,
    .input = to_points_by<kInterpolation<kFinite>>,
    .filter = taps_to_points<kFinite, kKernel>,
    .output = from_points_by<kReturn<kFinite, kSide>>,
    .output_gradient = to_points_by<kEvaluation<kFinite, kSide>>,
    .filter_gradient = from_points_by<kReturn<kFinite, kKernel>>};

}  // namespace mscred::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
