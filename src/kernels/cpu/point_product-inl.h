// The products between Winograd's transforms, whose operands lie evenly in scratch memory.
// Highway includes this file once per instruction set.
#if defined(MSCRED_CPU_POINT_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MSCRED_CPU_POINT_PRODUCT_INL_H
#undef MSCRED_CPU_POINT_PRODUCT_INL_H
#else
#define MSCRED_CPU_POINT_PRODUCT_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "kernels/cpu/product-inl.h"
#include "kernels/cpu/simd_kernels.h"

HWY_BEFORE_NAMESPACE();
namespace mscred::cpu::HWY_NAMESPACE {

/// Strides known at compile time let one register address all the rows.
template <size_t kRows, bool kTransposed>
HWY_INLINE void multiply_point_rows(const float* inputs, const float* panel, float* sums,
                                    size_t depth, bool accumulate, const float* ahead) {
  using T = WideTile;
  constexpr size_t kRowStep = kTransposed ? 1 : kPointChannels;
  constexpr size_t kDepthStep = kTransposed ? kPointChannels : 1;
  const T::Tag d;
  TileSums<T, kRows> tile;
  for (size_t r = 0; r < kRows; ++r) {
    for (size_t v = 0; v < T::kVectors; ++v) {
      tile.at[r][v] =
          accumulate ? hn::LoadU(d, sums + r * T::kColumns + v * T::kLanes) : hn::Zero(d);
    }
  }
  const float* const end = panel + depth * T::kColumns;
  do {
    // Two steps at a time use less than a line of inputs, so one prefetch keeps up.
    __builtin_prefetch(ahead);
    ahead += 2 * kRows;
    for (size_t k = 0; k < 2; ++k, panel += T::kColumns, inputs += kDepthStep) {
      tile.add(panel, [&](size_t r) HWY_ATTR { return hn::Set(d, inputs[r * kRowStep]); });
    }
  } while (panel != end);
  for (size_t r = 0; r < kRows; ++r) tile.store(r, sums + r * T::kColumns);
}

template <bool kTransposed>
HWY_NOINLINE void multiply_points_as(const PointProducts& products) {
  const PointProducts op = products;  // A local copy cannot be aliased by the stores.
  const size_t fetched = op.next_taps.size() / op.points;
  for (size_t point = 0; point < op.points; ++point) {
    for (size_t i = 0; i < fetched; i += kLineFloats)
      __builtin_prefetch(&op.next_taps[point * fetched + i], 0, 2);
    const float* inputs = op.inputs + point * op.inputs_stride;
    for (size_t row = 0; row < op.rows;) {
      const auto multiply_rows = [&]<size_t kRows>() HWY_ATTR {
        const size_t done = point * op.rows + row;
        for (size_t i = done; i < std::min(done + kRows, op.upcoming.size()); ++i) {
          __builtin_prefetch(op.upcoming[i] + op.upcoming_offset, 0, 2);
        }
        // Between them, the rows of one point fetch the inputs of the next.
        multiply_point_rows<kRows, kTransposed>(
            inputs + row * (kTransposed ? 1 : kPointChannels), op.panels + point * op.panels_stride,
            op.sums + point * op.sums_stride + row * WideTile::kColumns, op.depth, op.accumulate,
            inputs + op.inputs_stride + row * op.depth);
        row += kRows;
      };
      // Two rows cannot hide the latency of an FMA, so eight go as four and four.
      const size_t left = op.rows - row;
      if (left >= 6 && left != 8) {
        multiply_rows.template operator()<6>();
      } else if (kTransposed || left >= 4) {
        multiply_rows.template operator()<4>();
      } else {
        multiply_rows.template operator()<2>();
      }
    }
  }
}

inline void multiply_points(const PointProducts& products) {
  products.transposed ? multiply_points_as<true>(products) : multiply_points_as<false>(products);
}

}  // namespace mscred::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
