// The product for up to four columns, which would leave half of a vector of eight empty.
// Highway includes this file once per instruction set.
#if defined(MSCRED_CPU_QUAD_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MSCRED_CPU_QUAD_PRODUCT_INL_H
#undef MSCRED_CPU_QUAD_PRODUCT_INL_H
#else
#define MSCRED_CPU_QUAD_PRODUCT_INL_H
#endif

#include <hwy/highway.h>

#include "kernels/cpu/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mscred::cpu::HWY_NAMESPACE {

#if HWY_MAX_BYTES >= 32

// A row's two vectors hold four partial sums for each of four columns.
using QuadTile = Tile<8, 2, 6>;

/// The columns' totals, from their partial sums in [0, 1] and [2, 3].
HWY_INLINE auto column_totals(hn::Vec<QuadTile::Tag> first, hn::Vec<QuadTile::Tag> second) {
  const QuadTile::Tag d;
  const hn::Half<QuadTile::Tag> half;
  const auto pairs =
      hn::Add(hn::InterleaveLower(d, first, second), hn::InterleaveUpper(d, first, second));
  const auto even = hn::LowerHalf(half, pairs);
  const auto odd = hn::UpperHalf(half, pairs);
  return hn::Add(hn::InterleaveLower(half, even, odd), hn::InterleaveUpper(half, even, odd));
}

/// Overhanging rows and columns are treated as in `multiply_tile`.
template <bool kPartial>
HWY_INLINE void multiply_quad_tile(const Product& product, size_t first_row) {
  using T = QuadTile;
  const T::Tag d;
  const hn::Half<T::Tag> half;
  const size_t columns = product.matrix.columns;
  std::array<const float*, T::kRows> source;
  std::array<std::array<float, kQuad>, T::kRows> buffers;
  std::array<const float*, T::kRows> start;
  TileSums<T> sums;
  MSCRED_UNROLL
  for (size_t r = 0; r < T::kRows; ++r) {
    const size_t row = std::min(first_row + r, product.rows - 1);
    source[r] = product.source[row];
    start[r] = padded<kPartial>(product.start[row], columns, buffers[r]);
    sums.at[r][0] = sums.at[r][1] = hn::Zero(d);
  }

  for (const Run& run : product.runs) {
    const float* weights = product.matrix.panels + run.matrix_row * kQuad;
    const float* const end = weights + run.length * kQuad;
    for (std::ptrdiff_t at = run.source_offset; weights != end; at += kQuad) {
      sums.add(weights, [&](size_t r) HWY_ATTR { return hn::LoadDup128(d, source[r] + at); });
      weights += T::kColumns;
    }
  }

  // All rows start before any is stored, as a repeated row may start from its own target.
  MSCRED_UNROLL
  for (size_t r = 0; r < T::kRows; r += 2) {
    const auto total = [&](size_t i) HWY_ATTR {
      return hn::Add(column_totals(sums.at[i][0], sums.at[i][1]), hn::LoadU(half, start[i]));
    };
    sums.at[r][0] = hn::Combine(d, total(r + 1), total(r));
  }
  MSCRED_UNROLL
  for (size_t r = 0; r < T::kRows; r += 2) {
    const auto store = [&](size_t i, auto value) HWY_ATTR {
      float* target = product.target[std::min(first_row + i, product.rows - 1)];
      hn::StoreU(value, half, kPartial ? buffers[i].data() : target);
      flush<kPartial>(buffers[i], columns, target);
    };
    const auto both = activated(d, product.activation, sums.at[r][0]);
    store(r, hn::LowerHalf(half, both));
    store(r + 1, hn::UpperHalf(half, both));
  }
}

inline void multiply_quads(const Product& product) {
  for (size_t row = 0; row < product.rows; row += QuadTile::kRows) {
    if (product.matrix.columns == kQuad) {
      multiply_quad_tile<false>(product, row);
    } else {
      multiply_quad_tile<true>(product, row);
    }
  }
}

constexpr auto kMultiplyQuads = multiply_quads;
#else
constexpr void (*kMultiplyQuads)(const Product&) = nullptr;
#endif

}  // namespace mscred::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
