#pragma once

// The wide 2 x 2 gate convolutions are nine tenths of MSCRED's arithmetic. Winograd's method makes
// each 3 x 3 tile of their output with 16 products in place of 36: both operands are transformed
// to 16 points, multiplied point by point, and transformed back.

#include "kernels/cpu/launch.h"
#include "kernels/operations.h"

namespace mscred::cpu {

/// Whether the products saved pay for the transforms and the larger weights.
bool suits_winograd(const ConvShape& shape);

/// Turns a filter's packed taps into as many points, in the same panels.
void transform_filter(const Launch& launch, const PackedMatrix& taps, float* points);

/// Consecutive tiles of a batch, and for each of their pixels where its sum starts and goes.
struct TileBlock {
  static constexpr size_t kTiles = 24;
  static constexpr size_t kPixels = kTiles * kTileSide * kTileSide;

  /// The block numbered `index`, of `count(shape, batch)`.
  TileBlock(const ConvShape& shape, size_t batch, size_t index);
  static size_t count(const ConvShape& shape, size_t batch);

  size_t first_tile;
  size_t tiles;
  size_t rows = 0;                    ///< pixels; those that overhang the image are left out
  std::array<size_t, kPixels> pixel;  ///< counted through the batch
  std::array<const float*, kPixels> start;
  std::array<float*, kPixels> target;
};

/// target = start + the filter applied to `source`. `scratch` is the worker's own.
void convolve_tiles(const Launch& launch, const Filter& filter, bool transposed, ConstView source,
                    const TileBlock& block, float* scratch);
size_t convolve_tiles_scratch(const ConvShape& shape);

/// Columns of a weight gradient that one task sums.
constexpr size_t kTileColumns = 64;

/// Sums part `slice`, of `slices`, of the batch into the columns of `sums` from `first_column`.
/// The first slice adds to them, and the others overwrite them.
void add_tile_gradient(const Launch& launch, const WeightGradient& op, size_t slice, size_t slices,
                       size_t first_column, float* sums, float* scratch);
size_t tile_gradient_scratch(const ConvShape& shape);

}  // namespace mscred::cpu
