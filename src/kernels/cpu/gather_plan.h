#pragma once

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
  /// Pixels of one region, from any images of a batch, that make one product.
  struct Block {
    size_t rows = 0;
    PerRow<size_t> image;
    PerRow<size_t> source_pixel;  ///< the first that the row reads, within its image
    PerRow<size_t> target_pixel;
    std::span<const Run> runs;
  };

  /// The product's matrix has a row per tap and source channel. A transposed plan numbers its taps
  /// backwards, so that neighbouring taps read neighbouring pixels and merge into one run.
  GatherPlan(const ConvShape& shape, bool transposed);

  size_t block_count(size_t batch, size_t block_rows) const;
  Block block(size_t index, size_t batch, size_t block_rows) const;

 private:
  struct PixelPair {
    std::uint32_t source;
    std::uint32_t target;
  };
  struct Region {
    std::vector<PixelPair> pixels;
    std::vector<Run> runs;
  };

  std::vector<Region> regions_;
};

}  // namespace mscred::cpu
