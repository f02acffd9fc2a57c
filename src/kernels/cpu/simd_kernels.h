#pragma once

// The inner loops, compiled once per instruction set. Everything else in this folder only decides
// which memory they run over, and on which thread.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace mscred::cpu {

using std::size_t;

/// Rows in one product: a whole number of tiles of any height: 4, 6 or 8.
constexpr size_t kBlockRows = 48;

template <class T>
using PerRow = std::array<T, kBlockRows>;

/// A stretch of a product's inner dimension that is contiguous in both operands.
struct Run {
  std::ptrdiff_t source_offset = 0;
  size_t matrix_row = 0;
  size_t length = 0;
};

/// A matrix stored as panels of `panel_width(columns)` columns, each row by row, the last padded.
struct PackedMatrix {
  const float* panels = nullptr;
  size_t rows = 0;
  size_t columns = 0;
};

/// target[r] = start[r] + source[r] * matrix, over the runs. Rows are reached through pointers,
/// so a convolution reads its image in place, with no im2col buffer.
struct Product {
  size_t rows = 0;
  PerRow<const float*> source;
  PerRow<const float*> start;  ///< may be `target`
  PerRow<float*> target;
  size_t source_step = 1;  ///< distance between a source row's elements
  std::span<const Run> runs;
  PackedMatrix matrix;
  bool selu = false;
};

/// The gate arithmetic of an LSTM step for some pixels. The tensors are those of `LstmStep`.
struct CellUpdate {
  size_t channels = 0;
  std::span<const size_t> pixels;
  const float* const* sums = nullptr;  ///< each pixel's gates before their activation
  const float* previous_cell = nullptr;
  float* hidden = nullptr;
  float* cell = nullptr;
  float* gates = nullptr;
};

/// Consecutive pixels of `LstmStepGradient`.
struct CellGradient {
  size_t channels = 0;
  size_t pixels = 0;
  const float* previous_cell = nullptr;
  const float* cell = nullptr;
  const float* hidden_gradient = nullptr;
  float* cell_gradient = nullptr;
  float* gates = nullptr;
  float* frame_gates_gradient = nullptr;
};

/// Winograd's method reads a patch of 4 x 4 pixels to make a tile of 3 x 3.
constexpr size_t kPatchSide = 4;
constexpr size_t kTileSide = 3;
constexpr size_t kPoints = kPatchSide * kPatchSide;

enum class PatchTransform : std::uint8_t {
  input,
  filter,
  output,
  output_gradient,
  filter_gradient
};

/// The elements of a transform, row by row. Each is `groups` times `count` values: contiguous in
/// `from`, and `group_stride` apart in `to`. `count` must be a whole number of vectors.
struct Patch {
  std::array<const float*, kPoints> from{};
  std::array<const float*, kPoints> start{};  ///< added, when coming back from the points
  std::array<float*, kPoints> to{};
  size_t count = 0;
  size_t groups = 1;
  size_t group_stride = 0;
};

/// Part of a row-major matrix. Pointers that go with it point at its first row and column.
struct Submatrix {
  size_t rows = 0;
  size_t columns = 0;
  size_t stride = 0;
};

/// Down each column, with a and b taken from their centres: the sums of a and of a * b.
struct ColumnSums {
  Submatrix part;
  const float* a = nullptr;
  const float* a_centre = nullptr;
  const float* b = nullptr;
  const float* b_centre = nullptr;
  float* sums = nullptr;
  float* products = nullptr;
};

/// to = (from - centre) * factor + offset + to * keep, with coefficients for each column.
struct ColumnMap {
  Submatrix part;
  const float* from = nullptr;
  const float* centre = nullptr;
  const float* factor = nullptr;
  const float* offset = nullptr;
  const float* keep = nullptr;  ///< If null, `to` is not read.
  float* to = nullptr;
};

struct SimdKernels {
  const char* name;
  size_t (*panel_width)(size_t columns);
  void (*multiply)(const Product&);
  void (*transform)(PatchTransform, const Patch&);
  void (*update_cells)(const CellUpdate&);
  void (*cell_gradient)(const CellGradient&);
  void (*sum_columns)(const ColumnSums&);
  void (*map_columns)(const ColumnMap&);
  /// The sum of (a - b)^2. Unless it is null, `gradient` = slope * (a - b).
  float (*squared_error)(const float* a, const float* b, float slope, float* gradient,
                         size_t count);
  float (*dot)(const float* a, const float* b, size_t count);
  /// to += factor * from
  void (*add_scaled)(float factor, const float* from, float* to, size_t count);
  /// Copies `rows` rows of `count` values, for packing; the strides are in floats.
  void (*copy_rows)(const float* from, size_t from_stride, float* to, size_t to_stride, size_t rows,
                    size_t count);
};

/// One entry for each instruction set that this processor has, the fastest first.
std::vector<const SimdKernels*> supported_kernels();

}  // namespace mscred::cpu
