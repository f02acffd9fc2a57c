#pragma once

// Winograd's method makes a 5 x 5 tile of a 2 x 2 filter's output with 36 products in place of 100,
// and a 4 x 4 tile of a 3 x 3 filter's with 36 for 144, or with 81 at a stride of two: both
// operands are transformed to that many points, multiplied point by point, and transformed back.

#include "kernels/cpu/packed_filter.h"
#include "kernels/operations.h"

namespace mscred::cpu {

/// The transforms that leave a shape the fewest products, or null if too few are saved.
const TileTransforms* choose_tiles(const SimdKernels& simd, const ConvShape& shape);

size_t tile_count(const PackedFilter& filter, size_t batch);

/// Into how many parts to cut the `panels` of each of `blocks`. Every part transforms the inputs
/// again, so there are only as many as keep the workers evenly busy.
size_t column_parts(size_t blocks, size_t panels, size_t workers);

/// Pixels of one image, which they may overhang on any side.
struct Square {
  size_t image = 0;
  size_t height = 0;  ///< of the image
  size_t width = 0;
  size_t top = 0;
  size_t left = 0;
  size_t side = 0;
};

Square outputs_of(const PackedFilter& filter, size_t tile);

/// Calls visit(inside, image, pixel) row by row.
template <class Visit>
void for_each_pixel(const Square square, const Visit& visit) {
  // Above or left of the image these wrap round, and so fail the same test as beyond it.
  for (size_t y = square.top; y != square.top + square.side; ++y) {
    for (size_t x = square.left; x != square.left + square.side; ++x) {
      visit(y < square.height && x < square.width, square.image, y * square.width + x);
    }
  }
}

/// Consecutive tiles of a batch, to which a filter is applied one panel of columns at a time.
class TileBlock {
 public:
  /// Enough to pay for transforming the filter, while the points of one panel stay in the L2 cache.
  static constexpr size_t kTiles = 32;
  static constexpr size_t kPixels = kTiles * kMaxTileSide * kMaxTileSide;
  static size_t scratch_floats(const PackedFilter& filter);

  /// Transforms the tiles [first, end) of `source` into `scratch`, which is the worker's own.
  TileBlock(const SimdKernels& simd, const PackedFilter& filter, bool transposed, ConstView source,
            size_t first, size_t end, float* scratch);

  /// Calls aim(image, pixel) for each pixel, to learn where its sum starts and goes.
  template <class Aim>
  void aim(const Aim& aim) {
    size_t element = 0;
    for (size_t tile = first_; tile < first_ + tiles_; ++tile) {
      for_each_pixel(outputs_of(filter_, tile), [&](bool inside, size_t image, size_t pixel) {
        std::tie(start_[element], target_[element]) = inside ? aim(image, pixel) : overhang();
        ++element;
      });
    }
  }

  /// For the panel at `column`: target[target_column...] = start[column...] + the filter's sums.
  void convolve(size_t column, size_t target_column,
                Activation activation = Activation::none) const;

 private:
  std::pair<const float*, float*> overhang() const { return {filter_.zeros(), scratch_}; }

  const SimdKernels& simd_;
  const PackedFilter& filter_;
  const PackedMatrix& taps_;
  size_t first_;
  size_t tiles_;
  float* scratch_;
  std::array<const float*, kPixels> start_;
  std::array<float*, kPixels> target_;
};

/// Some tiles' share of some columns of a weight gradient.
struct TileGradient {
  size_t first_tile = 0;
  size_t end_tile = 0;
  size_t first_column = 0;
  size_t end_column = 0;
  float* sums = nullptr;  ///< the whole gradient
  bool accumulate = false;
};

void sum_tile_gradient(const SimdKernels& simd, const WeightGradient& op, const TileGradient& part,
                       float* scratch);
size_t tile_gradient_scratch(const PackedFilter& filter);

}  // namespace mscred::cpu
