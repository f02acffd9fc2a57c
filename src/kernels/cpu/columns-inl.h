// Loops over matrices whose columns are channels.
// Highway includes this file once per instruction set.
#if defined(MSCRED_CPU_COLUMNS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MSCRED_CPU_COLUMNS_INL_H
#undef MSCRED_CPU_COLUMNS_INL_H
#else
#define MSCRED_CPU_COLUMNS_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "kernels/cpu/activations-inl.h"
#include "kernels/cpu/simd_kernels.h"

HWY_BEFORE_NAMESPACE();
namespace mscred::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Calls `use` with the widest vector that divides `channels`, so that no loop has a remainder.
template <class Use>
HWY_INLINE void with_vector_dividing(size_t channels, const Use& use) {
  if (channels % 16 == 0) return use(hn::CappedTag<float, 16>());
  if (channels % 8 == 0) return use(hn::CappedTag<float, 8>());
  if (channels % 4 == 0) return use(hn::CappedTag<float, 4>());
  use(hn::CappedTag<float, 1>());
}

inline void sum_columns(const ColumnSums& terms) {
  with_vector_dividing(terms.part.columns, [op = terms](auto d) HWY_ATTR {
    for (size_t column = 0; column < op.part.columns; column += hn::Lanes(d)) {
      const auto a_centre = hn::LoadU(d, op.a_centre + column);
      const auto b_centre = hn::LoadU(d, op.b_centre + column);
      auto sums = hn::Zero(d);
      auto products = hn::Zero(d);
      for (size_t at = column; at < op.part.rows * op.part.stride; at += op.part.stride) {
        const auto a = hn::Sub(hn::LoadU(d, op.a + at), a_centre);
        sums = hn::Add(sums, a);
        products = hn::MulAdd(a, hn::Sub(hn::LoadU(d, op.b + at), b_centre), products);
      }
      hn::StoreU(sums, d, op.sums + column);
      hn::StoreU(products, d, op.products + column);
    }
  });
}

/// The last stretch of columns overlaps the one before, so that none is partial.
template <size_t kVectors, class D>
HWY_INLINE void sum_products_by(D d, Submatrix part, const float* values, const float* factors,
                                double* sums) {
  constexpr size_t kLanes = hn::MaxLanes(D());
  for (size_t next = 0; next < part.columns; next += kVectors * kLanes) {
    const size_t first = std::min(next, part.columns - kVectors * kLanes);
    hn::Vec<D> totals[kVectors];  // NOLINT(*-avoid-c-arrays)
    for (auto& total : totals) total = hn::Zero(d);
    for (size_t at = 0; at < part.rows * part.stride; at += part.stride) {
      const auto factor = hn::Set(d, factors[at]);
      for (size_t v = 0; v < kVectors; ++v) {
        const auto value = hn::LoadU(hn::Rebind<float, D>(), values + at + first + v * kLanes);
        totals[v] = hn::MulAdd(factor, hn::PromoteTo(d, value), totals[v]);
      }
    }
    for (size_t v = 0; v < kVectors; ++v) hn::StoreU(totals[v], d, sums + first + v * kLanes);
  }
}

inline void sum_products(Submatrix part, const float* values, const float* factors, double* sums) {
  const hn::CappedTag<double, 4> d;
  if (part.columns >= 4 * hn::Lanes(d)) return sum_products_by<4>(d, part, values, factors, sums);
  if (part.columns >= hn::Lanes(d)) return sum_products_by<1>(d, part, values, factors, sums);
  sum_products_by<1>(hn::CappedTag<double, 1>(), part, values, factors, sums);
}

inline void map_columns(const ColumnMap& map) {
  with_vector_dividing(map.part.columns, [map](auto d) HWY_ATTR {
    const ColumnMap op = map;  // A local copy cannot be aliased by the stores.
    for (size_t row = 0; row < op.part.rows; ++row) {
      const float* from = op.from + row * op.part.stride;
      float* to = op.to + row * op.part.stride;
      for (size_t i = 0; i < op.part.columns; i += hn::Lanes(d)) {
        const auto centred = hn::Sub(hn::LoadU(d, from + i), hn::LoadU(d, op.centre + i));
        auto value = hn::MulAdd(centred, hn::LoadU(d, op.factor + i), hn::LoadU(d, op.offset + i));
        if (op.result == ColumnMap::Result::added) {
          value = hn::MulAdd(hn::LoadU(d, to + i), hn::LoadU(d, op.keep + i), value);
        } else if (op.result == ColumnMap::Result::silu) {
          value = silu(d, value);
        } else if (op.result == ColumnMap::Result::silu_gradient) {
          const auto gate = sigmoid(d, value);
          const auto slope = hn::MulAdd(hn::NegMulAdd(value, gate, value), gate, gate);
          value = hn::Mul(hn::LoadU(d, to + i), slope);
        }
        hn::StoreU(value, d, to + i);
      }
    }
  });
}

}  // namespace mscred::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
