#include "kernels/cpu/winograd.h"

#include "kernels/cpu/outer_products.h"
#include "kernels/cpu/packed_filter.h"

namespace mscred::cpu {
namespace {

// Whole panels on every instruction set, and sums long enough to pay for a transform.
constexpr size_t kChannelMultiple = 32;
// Tiles per product of a weight gradient: all points of both operands then fit the L2 cache.
constexpr size_t kTileDepth = 48;

size_t tiles_per_image(const ConvShape& shape) {
  return ceil_div(shape.height, kTileSide) * ceil_div(shape.width, kTileSide);
}

/// Calls visit(element, inside, pixel) for a square of `kSide` that starts `back` pixels above and
/// left of a tile. Tiles and pixels are counted through the batch.
template <size_t kSide, class Visit>
void for_each_pixel(const ConvShape& shape, size_t tile, size_t back, const Visit& visit) {
  const size_t across = ceil_div(shape.width, kTileSide);
  const size_t image = tile / tiles_per_image(shape);
  const size_t within = tile % tiles_per_image(shape);
  const size_t top = within / across * kTileSide - back;
  const size_t left = within % across * kTileSide - back;
  for (size_t element = 0; element < kSide * kSide; ++element) {
    // Above or left of the image these wrap round, and so fail the same test as beyond it.
    const size_t y = top + element / kSide;
    const size_t x = left + element % kSide;
    visit(element, y < shape.height && x < shape.width,
          (image * shape.height + y) * shape.width + x);
  }
}

/// Scratch memory with a matrix for each point. A line between them keeps them in different sets
/// of the cache, as a transform touches all at once.
struct Planes {
  static size_t floats(size_t size) { return kPoints * (size + kLineFloats); }

  float* at(size_t point, size_t offset) const {
    return first + point * (size + kLineFloats) + offset;
  }
  float* end() const { return first + floats(size); }
  template <class Pointer>
  void aim(std::array<Pointer, kPoints>& pointers, size_t offset) const {
    for (size_t point = 0; point < kPoints; ++point) pointers[point] = at(point, offset);
  }

  float* first;
  size_t size;
};

/// Rows of transformed input are padded likewise.
size_t row_stride(size_t channels) {
  return channels + kLineFloats;
}

void transform_inputs(const Launch& launch, const PackedFilter& filter, ConstView source,
                      size_t back, size_t first_tile, size_t tiles, Planes inputs) {
  const size_t channels = source.shape()[3];
  const float* values = source.as<float>();
  Patch patch{.count = channels};
  for (size_t tile = 0; tile < tiles; ++tile) {
    for_each_pixel<kPatchSide>(
        filter.shape(), first_tile + tile, back, [&](size_t i, bool inside, size_t pixel) {
          patch.from[i] = inside ? values + pixel * channels : filter.zeros();
        });
    inputs.aim(patch.to, tile * row_stride(channels));
    launch.simd.transform(PatchTransform::input, patch);
  }
}

/// `overhang` takes the pixels that lie outside the image.
void transform_outputs(const Launch& launch, const ConvShape& shape, const TileBlock& block,
                       Planes sums, size_t first_column, size_t columns, float* overhang) {
  Patch patch{.count = columns};
  size_t row = 0;
  for (size_t tile = 0; tile < block.tiles; ++tile) {
    sums.aim(patch.from, tile * kTileColumns);
    for_each_pixel<kTileSide>(
        shape, block.first_tile + tile, 0, [&](size_t i, bool inside, size_t) {
          patch.start[i] = inside ? block.start[row] + first_column : patch.from[0];
          patch.to[i] = inside ? block.target[row++] + first_column : overhang;
        });
    launch.simd.transform(PatchTransform::output, patch);
  }
}

/// Each point's gradients become the panels of a matrix with a row per tile.
void transform_gradients(const Launch& launch, const WeightGradient& op, size_t first_tile,
                         size_t tiles, size_t first_column, size_t columns, Planes panels) {
  const ConvShape& shape = op.filter.shape();
  const float* values = op.output_gradient.as<float>() + first_column;
  const float* zeros = packed(op.filter).zeros();
  const size_t width = launch.simd.panel_width(columns);
  Patch patch{.count = width, .groups = columns / width, .group_stride = kTileDepth * width};
  for (size_t tile = 0; tile < tiles; ++tile) {
    for_each_pixel<kTileSide>(
        shape, first_tile + tile, 0, [&](size_t i, bool inside, size_t pixel) {
          patch.from[i] = inside ? values + pixel * shape.out_channels : zeros;
        });
    panels.aim(patch.to, tile * width);
    launch.simd.transform(PatchTransform::output_gradient, patch);
  }
}

}  // namespace

bool suits_winograd(const ConvShape& shape) {
  const size_t direct = (2 * shape.height - 1) * (2 * shape.width - 1);
  return shape.kernel == 2 && shape.stride == 1 && shape.in_channels % kChannelMultiple == 0 &&
         shape.out_channels % kChannelMultiple == 0 &&
         4 * kPoints * tiles_per_image(shape) <= 3 * direct;
}

void transform_filter(const Launch& launch, const PackedMatrix& taps, float* points) {
  constexpr size_t kTaps = 4;
  const size_t width = launch.simd.panel_width(taps.columns);
  const size_t size = taps.rows / kTaps * width;
  launch.threads.for_each(taps.columns / width, [&](size_t panel, size_t) {
    Patch patch{.count = size};
    for (size_t tap = 0; tap < kTaps; ++tap)
      patch.from[tap] = taps.panels + (panel * kTaps + tap) * size;
    for (size_t point = 0; point < kPoints; ++point)
      patch.to[point] = points + (panel * kPoints + point) * size;
    launch.simd.transform(PatchTransform::filter, patch);
  });
}

size_t TileBlock::count(const ConvShape& shape, size_t batch) {
  return ceil_div(batch * tiles_per_image(shape), kTiles);
}

TileBlock::TileBlock(const ConvShape& shape, size_t batch, size_t index)
    : first_tile(index * kTiles),
      tiles(std::min(kTiles, batch * tiles_per_image(shape) - first_tile)) {
  for (size_t tile = first_tile; tile < first_tile + tiles; ++tile) {
    for_each_pixel<kTileSide>(shape, tile, 0, [&](size_t, bool inside, size_t at) {
      if (inside) pixel[rows++] = at;
    });
  }
}

size_t convolve_tiles_scratch(const ConvShape& shape) {
  const size_t channels = std::max(shape.in_channels, shape.out_channels);
  return Planes::floats(TileBlock::kTiles * row_stride(channels)) +
         Planes::floats(TileBlock::kTiles * kTileColumns) + kTileColumns;
}

void convolve_tiles(const Launch& launch, const Filter& any_filter, bool transposed,
                    ConstView source, const TileBlock& block, float* scratch) {
  const PackedFilter& filter = packed(any_filter);
  const PackedMatrix& weights = filter.direction(transposed).points;
  const size_t channels = source.shape()[3];
  const Planes inputs{scratch, TileBlock::kTiles * row_stride(channels)};
  const Planes sums{inputs.end(), TileBlock::kTiles * kTileColumns};
  // The taps of a transposed filter are packed backwards, and so reach one pixel back.
  transform_inputs(launch, filter, source, transposed ? 1 : 0, block.first_tile, block.tiles,
                   inputs);

  Product product;
  product.rows = block.tiles;
  product.start.fill(filter.zeros());
  for (size_t column = 0; column < weights.columns; column += kTileColumns) {
    const size_t columns = std::min(kTileColumns, weights.columns - column);
    product.matrix = {weights.panels + column * weights.rows, weights.rows, columns};
    for (size_t point = 0; point < kPoints; ++point) {
      const Run run{.matrix_row = point * channels, .length = channels};
      product.runs = {&run, 1};
      for (size_t tile = 0; tile < block.tiles; ++tile) {
        product.source[tile] = inputs.at(point, tile * row_stride(channels));
        product.target[tile] = sums.at(point, tile * kTileColumns);
      }
      launch.simd.multiply(product);
    }
    transform_outputs(launch, filter.shape(), block, sums, column, columns, sums.end());
  }
}

size_t tile_gradient_scratch(const ConvShape& shape) {
  return Planes::floats(kTileDepth * row_stride(shape.in_channels)) +
         Planes::floats(kTileDepth * kTileColumns) +
         Planes::floats(shape.in_channels * kTileColumns);
}

void add_tile_gradient(const Launch& launch, const WeightGradient& op, size_t slice, size_t slices,
                       size_t first_column, float* sums, float* scratch) {
  const ConvShape& shape = op.filter.shape();
  const size_t channels = shape.in_channels;
  const size_t columns = std::min(kTileColumns, shape.out_channels - first_column);
  const Planes inputs{scratch, kTileDepth * row_stride(channels)};
  const Planes panels{inputs.end(), kTileDepth * kTileColumns};
  const Planes points{panels.end(), channels * kTileColumns};
  std::fill(points.first, points.end(), 0.0F);

  const size_t all_tiles = op.input.items() * tiles_per_image(shape);
  const size_t end = all_tiles * (slice + 1) / slices;
  for (size_t tile = all_tiles * slice / slices; tile < end; tile += kTileDepth) {
    const size_t depth = std::min(kTileDepth, end - tile);
    transform_inputs(launch, packed(op.filter), op.input, 0, tile, depth, inputs);
    transform_gradients(launch, op, tile, depth, first_column, columns, panels);
    for (size_t point = 0; point < kPoints; ++point) {
      add_outer_products(launch.simd, {.inputs = inputs.at(point, 0),
                                       .input_stride = row_stride(channels),
                                       .rows = channels,
                                       .depth = depth,
                                       .gradients = {panels.at(point, 0), kTileDepth, columns},
                                       .sums = points.at(point, 0),
                                       .sums_stride = kTileColumns});
    }
  }

  const float* zeros = packed(op.filter).zeros();
  Patch patch{.count = columns};
  for (size_t channel = 0; channel < channels; ++channel) {
    points.aim(patch.from, channel * kTileColumns);
    for (size_t tap = 0; tap < shape.taps(); ++tap) {
      patch.to[tap] = sums + (tap * channels + channel) * shape.out_channels + first_column;
      patch.start[tap] = slice == 0 ? patch.to[tap] : zeros;
    }
    launch.simd.transform(PatchTransform::filter_gradient, patch);
  }
}

}  // namespace mscred::cpu
