#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "kernels/conv_shape.h"
#include "kernels/cpu/simd_kernels.h"

namespace mscred::cpu {

/// Which source pixels each target pixel of a convolution reads.
///
/// Target pixels that read the same taps at the same distances form a region: the interior, an
/// edge, a corner, or one phase of a transposed stride. Inside a region a convolution is a plain
/// matrix product that never multiplies by padding, which on a 4 x 4 image is 23% of the taps.
class GatherPlan {
 public:
  struct PixelPair {
    std::uint32_t source;  ///< the first that the target reads
    std::uint32_t target;
  };

  /// Pixels of one region, from consecutive images of a batch, that make one product.
  struct Block {
    /// Calls visit(row, image, pixels) for each row.
    template <class Visit>
    void for_each_row(const Visit& visit) const {
      size_t image = first / region.size();
      size_t position = first % region.size();
      for (size_t row = 0; row < rows; ++image, position = 0) {
        const size_t end = std::min(rows, row + region.size() - position);
        for (; row < end; ++row, ++position) visit(row, image, region[position]);
      }
    }

    std::span<const PixelPair> region;
    size_t first = 0;  ///< counted through the region's pixels in all images
    size_t rows = 0;
    std::span<const Run> runs;
  };

  /// Pixels of one region in one image, for a product that sums over them.
  struct Strip {
    std::vector<Run> taps;    ///< what each pixel reads
    std::vector<Run> pixels;  ///< whose sources are a stride apart; the matrix rows are the targets
  };

  /// The product's matrix has a row per tap and source channel. A transposed plan numbers its taps
  /// backwards, so that neighbouring taps read neighbouring pixels and merge into one run.
  GatherPlan(const ConvShape& shape, bool transposed);

  size_t block_count(size_t batch, size_t block_rows) const;
  Block block(size_t index, size_t batch, size_t block_rows) const;
  /// All pixels of a plan that is not transposed, at most `most` to a strip.
  std::vector<Strip> strips(const ConvShape& shape, size_t most) const;

 private:
  struct Region {
    std::vector<PixelPair> pixels;
    std::vector<Run> runs;
  };

  std::vector<Region> regions_;
};

}  // namespace mscred::cpu
