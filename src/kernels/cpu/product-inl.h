// The register-tiled matrix product behind every convolution and gradient.
// Highway includes this file once per instruction set.
#if defined(MSCRED_CPU_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MSCRED_CPU_PRODUCT_INL_H
#undef MSCRED_CPU_PRODUCT_INL_H
#else
#define MSCRED_CPU_PRODUCT_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "kernels/cpu/activations-inl.h"
#include "kernels/cpu/simd_kernels.h"
#include "kernels/cpu/unroll.h"

HWY_BEFORE_NAMESPACE();
namespace mscred::cpu::HWY_NAMESPACE {

template <size_t kMaxLanes, size_t kTileVectors, size_t kTileRows>
struct Tile {
  using Tag = hn::CappedTag<float, kMaxLanes>;
  // GCC 15 for Arm cannot call a function template here.
  static constexpr size_t kLanes = HWY_MIN(kMaxLanes, HWY_LANES(float));
  static constexpr size_t kVectors = kTileVectors;
  static constexpr size_t kRows = kTileRows;
  static constexpr size_t kColumns = kLanes * kVectors;
};

// 6 x 2 accumulators leave four of AVX2's 16 registers for operands.
using WideTile = Tile<16, 2, 6>;
// Three vectors of eight would leave half of a second wide tile empty.
using TripleTile = Tile<8, 3, 4>;
// For the few channels of a narrow network. Eight rows hide the latency of two FMA units.
template <size_t kMaxLanes>
using NarrowTile = Tile<kMaxLanes, 1, 8>;

/// The sums of a tile. Loops over their rows must unroll fully for them to stay in registers.
template <class T, size_t kRows = T::kRows>
struct TileSums {
  using Tag = typename T::Tag;

  // On Arm, GCC would compile an implicit one for another target than the vectors'.
  HWY_INLINE TileSums() {}  // NOLINT(modernize-use-equals-default, *-member-init)

  HWY_INLINE void load(size_t row, const float* from) {
    for (size_t v = 0; v < T::kVectors; ++v) at[row][v] = hn::LoadU(Tag(), from + v * T::kLanes);
  }

  HWY_INLINE void store(size_t row, float* to) const {
    for (size_t v = 0; v < T::kVectors; ++v) hn::StoreU(at[row][v], Tag(), to + v * T::kLanes);
  }

  /// Adds factor(row) times the vectors at `operand` to each row.
  template <class Factor>
  HWY_INLINE void add(const float* operand, const Factor& factor) {
    hn::Vec<Tag> operands[T::kVectors];  // NOLINT(*-avoid-c-arrays)
    for (size_t v = 0; v < T::kVectors; ++v)
      operands[v] = hn::LoadU(Tag(), operand + v * T::kLanes);
    MSCRED_UNROLL
    for (size_t r = 0; r < kRows; ++r) {
      const auto value = factor(r);
      for (size_t v = 0; v < T::kVectors; ++v) at[r][v] = hn::MulAdd(value, operands[v], at[r][v]);
    }
  }

  hn::Vec<Tag> at[kRows][T::kVectors];  // NOLINT(*-avoid-c-arrays)
};

/// Calls `use` with the narrowest tile that covers `columns`, or else the widest.
template <class Use>
HWY_INLINE auto with_tile(size_t columns, const Use& use) {
  if (columns <= NarrowTile<4>::kColumns) return use(NarrowTile<4>());
  if (columns <= NarrowTile<8>::kColumns) return use(NarrowTile<8>());
  if (columns <= NarrowTile<16>::kColumns) return use(NarrowTile<16>());
  if (columns == TripleTile::kColumns) return use(TripleTile());
  return use(WideTile());
}

/// A row to load whole vectors from: `row` itself, or a copy of its `columns` padded with zeros.
template <bool kPartial, size_t kColumns>
HWY_INLINE const float* padded(const float* row, size_t columns,
                               std::array<float, kColumns>& buffer) {
  if constexpr (!kPartial) return row;
  for (size_t c = 0; c < kColumns; ++c) buffer[c] = c < columns ? row[c] : 0.0F;
  return buffer.data();
}

/// Ends a partial row, whose vectors went to `buffer`. The loop has a fixed length so that it does
/// not become a call, which would spill the sums.
template <bool kPartial, size_t kColumns>
HWY_INLINE void flush(const std::array<float, kColumns>& buffer, size_t columns, float* row) {
  if constexpr (!kPartial) return;
  for (size_t c = 0; c < kColumns; ++c) {
    if (c < columns) row[c] = buffer[c];
  }
}

/// Wide filters outgrow the L2 cache.
template <class T>
HWY_INLINE void prefetch_weights(const float* weights) {
  if constexpr (T::kVectors > 1) __builtin_prefetch(weights + 16 * T::kColumns);
}

/// Computes one tile. A tile that overhangs the last row repeats it; one that overhangs the last
/// column (`kPartial`) goes through a buffer.
template <class T, bool kPartial>
HWY_INLINE void multiply_tile(const Product& product, size_t first_row, size_t first_column) {
  const typename T::Tag d;
  const size_t columns = product.matrix.columns - first_column;
  const bool in_panels = product.matrix.layout == Layout::panels;
  const float* panel = product.matrix.panels + first_column * (in_panels ? product.matrix.rows : 1);
  const size_t row_step = in_panels ? T::kColumns : product.matrix.columns;
  std::array<float, T::kColumns> buffer{};
  std::array<const float*, T::kRows> source;
  TileSums<T> sums;

  MSCRED_UNROLL
  for (size_t r = 0; r < T::kRows; ++r) {
    const size_t row = std::min(first_row + r, product.rows - 1);
    source[r] = product.source[row];
    sums.load(r, padded<kPartial>(product.start[row] + first_column, columns, buffer));
  }

  const auto step = static_cast<std::ptrdiff_t>(product.source_step);
  for (const Run& run : product.runs) {
    const float* weights = panel + run.matrix_row * row_step;
    const float* const end = weights + run.length * row_step;
    for (std::ptrdiff_t at = run.source_offset; weights != end; at += step) {
      sums.add(weights, [&](size_t r) HWY_ATTR { return hn::Set(d, source[r][at]); });
      weights += row_step;
      prefetch_weights<T>(weights);
    }
  }

  MSCRED_UNROLL
  for (size_t r = 0; r < T::kRows; ++r) {
    float* target = product.target[std::min(first_row + r, product.rows - 1)] + first_column;
    float* vectors = kPartial ? buffer.data() : target;
    for (size_t v = 0; v < T::kVectors; ++v) {
      hn::StoreU(activated(d, product.activation, sums.at[r][v]), d, vectors + v * T::kLanes);
    }
    flush<kPartial>(buffer, columns, target);
  }
}

/// A tile cannot start before its first sums arrive, and they are seldom in cache.
template <class T>
HWY_INLINE void prefetch_tile(const Product& product, size_t first_row, size_t first_column) {
  if (first_row >= product.rows) {
    first_row = 0;
    first_column += T::kColumns;
  }
  if (first_column >= product.matrix.columns) return;
  for (size_t row = first_row; row < std::min(first_row + T::kRows, product.rows); ++row) {
    __builtin_prefetch(product.start[row] + first_column);
    __builtin_prefetch(product.target[row] + first_column);
  }
}

/// Rows go innermost, so that a panel comes from memory once and from cache after that.
template <class T, bool kPartial>
HWY_NOINLINE void multiply_panel(const Product& product, size_t first_column) {
  for (size_t row = 0; row < product.rows; row += T::kRows) {
    if constexpr (T::kVectors > 1) prefetch_tile<T>(product, row + T::kRows, first_column);
    multiply_tile<T, kPartial>(product, row, first_column);
  }
}

inline size_t panel_width(size_t columns) {
  return with_tile(columns, []<class T>(T) HWY_ATTR { return T::kColumns; });
}

inline void multiply(const Product& product) {
  const size_t columns = product.matrix.columns;
  with_tile(columns, [&]<class T>(T) HWY_ATTR {
    for (size_t panel = product.first_panel; panel < product.end_panel; ++panel) {
      const size_t column = panel * T::kColumns;
      if (column >= columns) break;
      column + T::kColumns <= columns ? multiply_panel<T, false>(product, column)
                                      : multiply_panel<T, true>(product, column);
    }
  });
}

}  // namespace mscred::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
