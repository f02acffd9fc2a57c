#pragma once

// The inner loops, compiled once per instruction set. Everything else in this folder only decides
// which memory they run over, and on which thread.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/activation.h"

namespace mscred::cpu {

using std::size_t;

/// Floats in a cache line.
constexpr size_t kLineFloats = 16;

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

constexpr size_t kQuad = 4;

enum class Layout : std::uint8_t {
  panels,  ///< of `panel_width(columns)` columns, each row by row, the last padded
  rows,    ///< row by row; the columns must make whole panels
  quads,   ///< four rows at a time, column by column, padded to four columns
};

struct PackedMatrix {
  const float* panels = nullptr;
  size_t rows = 0;
  size_t columns = 0;
  Layout layout = Layout::panels;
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
  Activation activation = Activation::none;
  size_t first_panel = 0;
  size_t end_panel = SIZE_MAX;
};

/// The gate arithmetic of an LSTM step for some pixels. The tensors are those of `LstmStep`.
struct CellUpdate {
  size_t channels = 0;
  size_t first_channel = 0;
  size_t count = 0;  ///< of the channels to update
  std::span<const size_t> pixels;
  const float* const* sums = nullptr;  ///< each pixel's [4, count] gates before their activation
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

/// A tile of Winograd's method has this side at most: beyond it, float32 rounds too coarsely.
constexpr size_t kMaxTileSide = 5;
constexpr size_t kMaxTileKernel = 3;
constexpr size_t kMaxTileLine = 9;
/// Channels in a row of transformed input. A row of points' weights then fits the L1 cache.
constexpr size_t kPointChannels = 32;
constexpr size_t kMaxPointColumns = 32;

/// Takes `count` channels, from `first`, of a square of pixels to the points. Here and below,
/// squares go row by row, and `count` is a whole number of vectors.
struct ToPoints {
  const float* const* from = nullptr;
  size_t first = 0;
  size_t count = 0;
  float* points = nullptr;
  size_t point_stride = 0;
};

/// Brings a square back from the points: to[i] = start[i] + element i, each at its offset.
struct FromPoints {
  const float* points = nullptr;
  size_t point_stride = 0;
  size_t count = 0;
  const float* const* start = nullptr;
  size_t start_offset = 0;
  float* const* to = nullptr;
  size_t to_offset = 0;
  Activation activation = Activation::none;
};

/// Takes some channels of a panel to one row of the square of points. Rows go in order.
struct TapsToPoints {
  const float* taps = nullptr;
  size_t channels = 0;
  size_t row = 0;
  float* points = nullptr;
  size_t point_stride = 0;
};

/// Winograd's F(side x side, kernel x kernel).
struct TileTransforms {
  /// Of the square of points, and of the inputs of a tile.
  size_t line() const { return (side - 1) * stride + kernel; }

  size_t side;
  size_t kernel;
  size_t stride;
  void (*input)(const ToPoints&);
  void (*filter)(const TapsToPoints&);
  void (*output)(const FromPoints&);
  void (*output_gradient)(const ToPoints&);
  void (*filter_gradient)(const FromPoints&);
};

/// For each point, sums [rows, point_columns] = inputs [rows, depth] * panel. The strides lead from
/// point to point. `rows` and `depth` are even.
struct PointProducts {
  size_t points = 0;
  size_t rows = 0;
  size_t depth = 0;
  bool transposed = false;  ///< The inputs are stored as [depth, rows], with rows in fours.
  bool accumulate = false;
  const float* inputs = nullptr;  ///< in lines of `kPointChannels`
  size_t inputs_stride = 0;
  const float* panels = nullptr;
  size_t panels_stride = 0;
  float* sums = nullptr;
  size_t sums_stride = 0;
  /// Lines that a transform will soon read, at `upcoming_offset`: too scattered for the processor
  /// to foresee. One is fetched with each row of each point, while the arithmetic hides the wait.
  std::span<const float* const> upcoming;
  size_t upcoming_offset = 0;
  /// Likewise the weights that are transformed next.
  std::span<const float> next_taps;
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

/// Works from y = (from - centre) * factor + offset, with coefficients for each column.
struct ColumnMap {
  enum class Result : std::uint8_t {
    plain,          ///< to = y
    added,          ///< to = y + to * keep
    silu,           ///< to = silu(y)
    silu_gradient,  ///< to *= silu'(y)
  };

  Result result = Result::plain;
  Submatrix part;
  const float* from = nullptr;
  const float* centre = nullptr;
  const float* factor = nullptr;
  const float* offset = nullptr;
  const float* keep = nullptr;
  float* to = nullptr;
};

struct SimdKernels {
  const char* name;
  double operand_epsilon = 0;  ///< as in `Backend`
  size_t (*panel_width)(size_t columns);
  void (*multiply)(const Product&);
  /// For a matrix in quads, and runs of whole quads. Null where vectors are too short to gain.
  void (*multiply_quads)(const Product&);
  std::array<TileTransforms, 5> tiles;
  size_t point_columns;  ///< the panel width of a wide matrix
  void (*multiply_points)(const PointProducts&);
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
  /// to = a * x + b * y
  void (*combine)(float a, const float* x, float b, const float* y, float* to, size_t count);
  /// sums[column] = the sum down `part` of values[column] * factors[0], in double precision.
  void (*sum_products)(Submatrix part, const float* values, const float* factors, double* sums);
  /// Copies `rows` rows of `count` values, for packing; the strides are in floats.
  void (*copy_rows)(const float* from, size_t from_stride, float* to, size_t to_stride, size_t rows,
                    size_t count);
  /// The same, but adds them.
  decltype(copy_rows) add_rows;
};

/// One entry for each instruction set that this processor has, the fastest in float32 first.
std::vector<const SimdKernels*> supported_kernels();

}  // namespace mscred::cpu
