#include "kernels/cpu/winograd.h"

namespace mscred::cpu {
namespace {

// Tiles per product of a weight gradient: enough to pay for transforming the sums back.
constexpr size_t kGradientTiles = 64;
constexpr size_t kMaxPoints = kMaxTileLine * kMaxTileLine;

size_t points_of(const TileTransforms& tiles) {
  return tiles.line() * tiles.line();
}

size_t tiles_per_image(const ConvShape& shape, const TileTransforms& tiles) {
  return ceil_div(shape.out_height(), tiles.side) * ceil_div(shape.out_width(), tiles.side);
}

/// Scratch memory with a matrix for each point. A line between them keeps them in different sets
/// of the cache, as a transform touches all at once.
struct Planes {
  Planes(float* memory, size_t planes, size_t size)
      : first(memory), stride(size + kLineFloats), end(first + floats(planes, size)) {}
  static size_t floats(size_t planes, size_t size) { return planes * (size + kLineFloats); }

  float* at(size_t plane, size_t offset = 0) const { return first + plane * stride + offset; }

  float* first;
  size_t stride;
  float* end;
};

/// Transformed inputs have a plane for each point of each stretch of channels.
size_t input_planes(const PackedFilter& filter, size_t channels) {
  return ceil_div(channels, kPointChannels) * points_of(*filter.tiles());
}

/// The products take tiles in pairs, so an odd one gets a partner of zeros.
size_t paired(size_t tiles) {
  return round_up(tiles, 2);
}

Square inputs_of(const PackedFilter& filter, bool transposed, size_t tile) {
  const ConvShape& shape = filter.shape();
  const auto first = [&](size_t output, size_t size) {
    const size_t before = shape.padding_before(size);
    // The taps of a transposed filter are packed backwards, so its padding changes sides.
    return output * shape.stride - (transposed ? shape.kernel - 1 - before : before);
  };
  const Square outputs = outputs_of(filter, tile);
  return {outputs.image,
          shape.height,
          shape.width,
          first(outputs.top, shape.height),
          first(outputs.left, shape.width),
          filter.tiles()->line()};
}

/// Points `from` at the pixels of a square; at zeros if it is not `real`.
void aim_square(const PackedFilter& filter, ConstView images, const Square& square, bool real,
                const float** from) {
  const float* values = images.as<float>();
  const size_t channels = images.shape()[3];
  const size_t pixels = square.height * square.width;
  for_each_pixel(square, [&](bool inside, size_t image, size_t pixel) {
    *from++ = real && inside ? values + (image * pixels + pixel) * channels : filter.zeros();
  });
}

void transform_inputs(const PackedFilter& filter, bool transposed, ConstView source,
                      size_t first_tile, size_t tiles, const Planes& inputs) {
  const TileTransforms& transforms = *filter.tiles();
  const size_t channels = source.shape()[3];
  std::array<const float*, kMaxPoints> from{};
  for (size_t tile = 0; tile < paired(tiles); ++tile) {
    aim_square(filter, source, inputs_of(filter, transposed, first_tile + tile), tile < tiles,
               from.data());
    for (size_t first = 0; first < channels; first += kPointChannels) {
      transforms.input({.from = from.data(),
                        .first = first,
                        .count = std::min(kPointChannels, channels - first),
                        .points = inputs.at(input_planes(filter, first), tile * kPointChannels),
                        .point_stride = inputs.stride});
    }
  }
}

/// The part of `lines` that falls to one of several products.
template <class T>
std::span<T> share(std::span<T> lines, size_t part, size_t parts) {
  const size_t first = lines.size() * part / parts;
  return lines.subspan(first, lines.size() * (part + 1) / parts - first);
}

size_t widest_side(const ConvShape& shape) {
  return std::max(shape.in_channels, shape.out_channels);
}

/// A block's scratch: a row for the pixels that overhang the image, and then these.
struct BlockPlanes {
  BlockPlanes(const PackedFilter& filter, size_t channels, size_t tiles, size_t width,
              float* scratch)
      : weights(scratch + widest_side(filter.shape()), filter.tiles()->line(),
                kPointChannels * width),
        sums(weights.end, points_of(*filter.tiles()), paired(tiles) * width),
        inputs(sums.end, input_planes(filter, channels), paired(tiles) * kPointChannels) {}

  Planes weights;
  Planes sums;
  Planes inputs;
};

}  // namespace

const TileTransforms* choose_tiles(const SimdKernels& simd, const ConvShape& shape) {
  // Whole panels in both directions, and sums long enough to pay for a transform.
  const size_t multiple = std::max<size_t>(simd.point_columns, 16);
  if (shape.stride == 1 && shape.out_pixels() != shape.in_pixels()) return nullptr;
  if (shape.in_channels % multiple != 0 || shape.out_channels % multiple != 0) return nullptr;
  // A stride leaves more points to transform back, which short sums do not pay for.
  if (shape.stride > 1 && shape.in_channels < kPointChannels) return nullptr;
  const auto products = [&](const TileTransforms& tiles) {
    const bool fits = tiles.kernel == shape.kernel && tiles.stride == shape.stride;
    return fits ? points_of(tiles) * tiles_per_image(shape, tiles) : SIZE_MAX;
  };
  const TileTransforms& best = *std::ranges::min_element(simd.tiles, {}, products);
  const auto reads = [&](size_t size) { return shape.kernel * (shape.out_size(size) - 1) + 1; };
  return products(best) <= 3 * reads(shape.height) * reads(shape.width) / 4 ? &best : nullptr;
}

size_t tile_count(const PackedFilter& filter, size_t batch) {
  return batch * tiles_per_image(filter.shape(), *filter.tiles());
}

Square outputs_of(const PackedFilter& filter, size_t tile) {
  const size_t side = filter.tiles()->side;
  const size_t height = filter.shape().out_height();
  const size_t width = filter.shape().out_width();
  const size_t across = ceil_div(width, side);
  const size_t down = ceil_div(height, side);
  return {tile / across / down, height, width, tile / across % down * side,
          tile % across * side, side};
}

size_t column_parts(size_t blocks, size_t panels, size_t workers) {
  size_t parts = 1;
  while (parts < panels && blocks * parts % workers != 0 && blocks * parts < 4 * workers) ++parts;
  return parts;
}

size_t TileBlock::scratch_floats(const PackedFilter& filter) {
  const size_t channels = widest_side(filter.shape());
  return channels + Planes::floats(kMaxTileLine, kPointChannels * kMaxPointColumns) +
         Planes::floats(points_of(*filter.tiles()), kTiles * kMaxPointColumns) +
         Planes::floats(input_planes(filter, channels), kTiles * kPointChannels);
}

TileBlock::TileBlock(const SimdKernels& simd, const PackedFilter& filter, bool transposed,
                     ConstView source, size_t first, size_t end, float* scratch)
    : simd_(simd),
      filter_(filter),
      taps_(filter.direction(transposed).matrix),
      first_(first),
      tiles_(end - first),
      scratch_(scratch) {
  const BlockPlanes planes(filter, source.shape()[3], tiles_, simd.point_columns, scratch);
  transform_inputs(filter, transposed, source, first, tiles_, planes.inputs);
}

// The filter is transformed here, a few points at a time, into the L1 cache. Its points are four to
// nine times its taps, so stored they would come from main memory, and go there after every step.
void TileBlock::convolve(size_t column, size_t target_column, Activation activation) const {
  const TileTransforms& transforms = *filter_.tiles();
  const size_t line = transforms.line();
  const size_t width = simd_.point_columns;
  const size_t channels = taps_.rows / filter_.shape().taps();
  const auto [weights, sums, inputs] = BlockPlanes(filter_, channels, tiles_, width, scratch_);
  const size_t tile_pixels = transforms.side * transforms.side;
  // Sums that all start from one bias go to memory that is not in cache; others come from there.
  const bool from_bias = start_[0] == start_[1];
  const std::span<const float* const> cold(from_bias ? target_.data() : start_.data(),
                                           tiles_ * tile_pixels);
  const std::span panels(taps_.panels, taps_.rows * taps_.columns);
  const size_t channel_floats = filter_.shape().taps() * width;
  for (size_t first = 0; first < channels; first += kPointChannels) {
    const size_t depth = std::min(kPointChannels, channels - first);
    const auto upcoming = cold.first(first + depth == channels ? cold.size() : 0);
    const auto taps = panels.subspan(column * taps_.rows + first * channel_floats);
    const auto rest = taps.subspan(depth * channel_floats);
    const auto next_taps = rest.first(std::min(rest.size(), depth * channel_floats));
    for (size_t row = 0; row < line; ++row) {
      transforms.filter({.taps = taps.data(),
                         .channels = depth,
                         .row = row,
                         .points = weights.first,
                         .point_stride = weights.stride});
      simd_.multiply_points({.points = line,
                             .rows = paired(tiles_),
                             .depth = depth,
                             .accumulate = first > 0,
                             .inputs = inputs.at(input_planes(filter_, first) + row * line),
                             .inputs_stride = inputs.stride,
                             .panels = weights.first,
                             .panels_stride = weights.stride,
                             .sums = sums.at(row * line),
                             .sums_stride = sums.stride,
                             .upcoming = share(upcoming, row, line),
                             .upcoming_offset = column,
                             .next_taps = share(next_taps, row, line)});
    }
  }
  for (size_t tile = 0; tile < tiles_; ++tile) {
    transforms.output({.points = sums.at(0, tile * width),
                       .point_stride = sums.stride,
                       .count = width,
                       .start = &start_[tile * tile_pixels],
                       .start_offset = column,
                       .to = &target_[tile * tile_pixels],
                       .to_offset = target_column,
                       .activation = activation});
  }
}

size_t tile_gradient_scratch(const PackedFilter& filter) {
  const size_t points = points_of(*filter.tiles());
  return Planes::floats(points, kPointChannels * kMaxPointColumns) +
         Planes::floats(points, kGradientTiles * kMaxPointColumns) +
         Planes::floats(input_planes(filter, filter.shape().in_channels),
                        kGradientTiles * kPointChannels);
}

namespace {

/// Sums at most `kGradientTiles` tiles.
void sum_few_tiles(const SimdKernels& simd, const WeightGradient& op, const TileGradient& part,
                   float* scratch) {
  const PackedFilter& filter = packed(op.filter);
  const TileTransforms& transforms = *filter.tiles();
  const size_t channels = filter.shape().in_channels;
  const size_t outputs = filter.shape().out_channels;
  const size_t width = simd.point_columns;
  const size_t tiles = part.end_tile - part.first_tile;
  const size_t tile_pixels = transforms.side * transforms.side;
  const Planes sums(scratch, points_of(transforms), kPointChannels * width);
  const Planes panels(sums.end, points_of(transforms), paired(tiles) * width);
  const Planes inputs(panels.end, input_planes(filter, channels), paired(tiles) * kPointChannels);
  transform_inputs(filter, false, op.input, part.first_tile, tiles, inputs);

  std::array<const float*, kGradientTiles * kMaxTileSide * kMaxTileSide> pixels;
  for (size_t tile = 0; tile < paired(tiles); ++tile) {
    aim_square(filter, op.output_gradient, outputs_of(filter, part.first_tile + tile), tile < tiles,
               &pixels[tile * tile_pixels]);
  }
  std::array<float*, kMaxTileKernel * kMaxTileKernel> all_taps{};
  std::array<const float*, kMaxTileKernel * kMaxTileKernel> starts{};
  const auto taps = std::span(all_taps).first(filter.shape().taps());
  for (size_t tap = 0; tap < taps.size(); ++tap) {
    taps[tap] = part.sums + tap * channels * outputs;
    starts[tap] = part.accumulate ? taps[tap] : filter.zeros();
  }

  for (size_t column = part.first_column; column < part.end_column; column += width) {
    const auto next_pixels =
        std::span(pixels).first(column + width < outputs ? tiles * tile_pixels : 0);
    for (size_t tile = 0; tile < paired(tiles); ++tile) {
      transforms.output_gradient({.from = &pixels[tile * tile_pixels],
                                  .first = column,
                                  .count = width,
                                  .points = panels.at(0, tile * width),
                                  .point_stride = panels.stride});
    }
    const auto prefetch_row = [&](size_t row) {
      for (const float* tap : taps) __builtin_prefetch(tap + row * outputs + column, 1);
    };
    for (size_t first = 0; first < channels; first += kPointChannels) {
      const size_t rows = std::min(kPointChannels, channels - first);
      for (size_t row = first; row < first + rows; ++row) prefetch_row(row);
      simd.multiply_points({.points = points_of(transforms),
                            .rows = rows,
                            .depth = paired(tiles),
                            .transposed = true,
                            .inputs = inputs.at(input_planes(filter, first)),
                            .inputs_stride = inputs.stride,
                            .panels = panels.first,
                            .panels_stride = panels.stride,
                            .sums = sums.first,
                            .sums_stride = sums.stride,
                            .upcoming = share(next_pixels, first / kPointChannels,
                                              ceil_div(channels, kPointChannels)),
                            .upcoming_offset = column + width});
      for (size_t row = 0; row < rows; ++row) {
        // Again, as the rows of a wide filter push each other out of their few cache sets.
        prefetch_row(first + std::min(row + 2, rows - 1));
        const size_t at = (first + row) * outputs + column;
        transforms.filter_gradient({.points = sums.at(0, row * width),
                                    .point_stride = sums.stride,
                                    .count = width,
                                    .start = starts.data(),
                                    .start_offset = part.accumulate ? at : 0,
                                    .to = taps.data(),
                                    .to_offset = at});
      }
    }
  }
}

}  // namespace

void sum_tile_gradient(const SimdKernels& simd, const WeightGradient& op, const TileGradient& part,
                       float* scratch) {
  const size_t tiles = part.end_tile - part.first_tile;
  const size_t rounds = ceil_div(tiles, kGradientTiles);
  TileGradient few = part;
  for (size_t round = 0; round < rounds; ++round, few.accumulate = true) {
    few.first_tile = part.first_tile + tiles * round / rounds;
    few.end_tile = part.first_tile + tiles * (round + 1) / rounds;
    sum_few_tiles(simd, op, few, scratch);
  }
}

}  // namespace mscred::cpu
