// The transforms of Winograd's method, to the points and back.
// Highway includes this file once per instruction set.
#if defined(MSCRED_CPU_WINOGRAD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MSCRED_CPU_WINOGRAD_INL_H
#undef MSCRED_CPU_WINOGRAD_INL_H
#else
#define MSCRED_CPU_WINOGRAD_INL_H
#endif

#include <hwy/highway.h>

#include <utility>

#include "kernels/cpu/activations-inl.h"
#include "kernels/cpu/product-inl.h"
#include "kernels/cpu/simd_kernels.h"
#include "kernels/cpu/unroll.h"
#include "kernels/cpu/winograd_matrices.h"

HWY_BEFORE_NAMESPACE();
namespace mscred::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FullTag = hn::ScalableTag<float>;
using FullVector = hn::Vec<FullTag>;

/// The sum of factors[i] * term(i). Once the loop unrolls, the factors are constants: zeros cost
/// nothing, and ones an addition.
template <size_t kTerms, class Term>
HWY_INLINE FullVector weighted_sum(const std::array<float, kTerms>& factors, const Term& term) {
  const FullTag d;
  auto sum = hn::Zero(d);
  bool empty = true;
  MSCRED_UNROLL
  for (size_t i = 0; i < kTerms; ++i) {
    if (factors[i] == 0) continue;
    const auto product = hn::Mul(hn::Set(d, factors[i]), term(i));
    sum = empty ? product : hn::Add(sum, product);
    empty = false;
  }
  return sum;
}

/// Multiplies a line of load(i) by a matrix, and calls store(i, value).
template <const auto& kMatrix, class Load, class Store>
HWY_INLINE void transform_line(const Load& load, const Store& store) {
  constexpr size_t kTerms = kMatrix[0].size();
  FullVector terms[kTerms];  // NOLINT(*-avoid-c-arrays)
  for (size_t i = 0; i < kTerms; ++i) terms[i] = load(i);
  MSCRED_UNROLL
  for (size_t row = 0; row < kMatrix.size(); ++row)
    store(row, weighted_sum(kMatrix[row], [&](size_t i) HWY_ATTR { return terms[i]; }));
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

template <const auto& kMatrix, size_t kRow>
HWY_INLINE void taps_to_row(const TapsToPoints& op) {
  constexpr size_t kKernel = kMatrix[0].size();
  constexpr size_t kWidth = WideTile::kColumns;
  const FullTag d;
  for (size_t channel = 0; channel < op.channels; ++channel) {
    for (size_t column = 0; column < kWidth; column += hn::Lanes(d)) {
      const float* taps = op.taps + channel * kKernel * kKernel * kWidth + column;
      float* points = op.points + channel * kWidth + column;
      transform_line<kMatrix>(
          [&](size_t x) HWY_ATTR {
            return weighted_sum(kMatrix[kRow], [&](size_t y) HWY_ATTR {
              return hn::LoadU(d, taps + (y * kKernel + x) * kWidth);
            });
          },
          [&](size_t x, FullVector value)
              HWY_ATTR { hn::StoreU(value, d, points + x * op.point_stride); });
    }
  }
}

template <const auto& kMatrix, size_t... kRows>
HWY_INLINE void taps_to_any_row(const TapsToPoints& op, std::index_sequence<kRows...> /*all*/) {
  // A row like the one before finds its points in place.
  constexpr std::array kIsNew{kRows == 0 || kMatrix[kRows] != kMatrix[kRows - 1]...};
  ((op.row == kRows && kIsNew[kRows] ? taps_to_row<kMatrix, kRows>(op) : void()), ...);
}

template <const auto& kMatrix>
HWY_NOINLINE void taps_to_points(const TapsToPoints& taps) {
  const TapsToPoints op = taps;
  taps_to_any_row<kMatrix>(op, std::make_index_sequence<kMatrix.size()>());
}

template <size_t kSide, size_t kKernel, size_t kStride = 1>
struct Winograd {
  static constexpr auto kMatrices = [] {
    if constexpr (kStride == 1) {
      return tile_matrices<kSide, kKernel>();
    } else {
      return strided_tile_matrices<kSide>();
    }
  }();
  static constexpr auto kInput = kMatrices.input;
  static constexpr auto kFilter = kMatrices.filter;
  static constexpr auto kOutput = kMatrices.output;
  static constexpr auto kToFilter = transposed(kFilter);
  static constexpr auto kToOutput = transposed(kOutput);

  static constexpr TileTransforms kTransforms{.side = kSide,
                                              .kernel = kKernel,
                                              .stride = kStride,
                                              .input = to_points_by<kInput>,
                                              .filter = taps_to_points<kFilter>,
                                              .output = from_points_by<kToOutput>,
                                              .output_gradient = to_points_by<kOutput>,
                                              .filter_gradient = from_points_by<kToFilter>};
  static_assert(kInput.size() <= kMaxTileLine);
};

}  // namespace mscred::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
