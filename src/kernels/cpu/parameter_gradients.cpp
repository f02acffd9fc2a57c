// Gradients that sum over all pixels of a batch. The pixels are cut into slices by shape alone, and
// the slices' sums are added in order, so the result does not depend on the threads.

#include <algorithm>

#include "kernels/cpu/operators.h"
#include "kernels/cpu/packed_filter.h"
#include "kernels/cpu/simd_kernels.h"
#include "kernels/cpu/winograd.h"

namespace mscred::cpu {
namespace {

// Pixels per product: a panel and a tile's inputs, 8 to 16 kB each, then share the L1 cache.
constexpr size_t kDepth = 128;
// Rows and columns of the gradient per task: its two packed operands and its sums fit in L2.
constexpr size_t kBlockSide = 128;
// A filter with fewer blocks than this is also split by pixels.
constexpr size_t kTasks = 32;
// A slice must be long enough to pay for clearing its sums and adding them up.
constexpr size_t kSlicePixels = 2 * kDepth;

/// sums[row, :] += inputs[k, row] * gradients[k, :], for each k below `depth`.
struct OuterProducts {
  const float* inputs = nullptr;
  size_t input_stride = 0;
  size_t rows = 0;
  size_t depth = 0;
  PackedMatrix gradients;
  float* sums = nullptr;
  size_t sums_stride = 0;
};

void add_outer_products(const SimdKernels& simd, const OuterProducts& terms) {
  const Run run{.length = terms.depth};
  Product product;
  product.source_step = terms.input_stride;
  product.runs = {&run, 1};
  product.matrix = terms.gradients;
  for (size_t first = 0; terms.depth > 0 && first < terms.rows; first += kBlockRows) {
    product.rows = std::min(kBlockRows, terms.rows - first);
    for (size_t row = 0; row < product.rows; ++row) {
      product.source[row] = terms.inputs + first + row;
      product.start[row] = product.target[row] = terms.sums + (first + row) * terms.sums_stride;
    }
    simd.multiply(product);
  }
}

/// How a filter's gradient, a matrix of taps * inputs by outputs, is shared out.
struct Partition {
  explicit Partition(const ConvShape& shape)
      : block_taps(std::clamp<size_t>(kBlockSide / shape.in_channels, 1, shape.taps())),
        row_blocks(ceil_div(shape.taps(), block_taps)),
        blocks(row_blocks * ceil_div(shape.out_channels, kBlockSide)),
        max_slices(ceil_div(kTasks, blocks)),
        // An odd number of lines spreads a column of inputs over all cache sets.
        input_stride((ceil_div(block_taps * shape.in_channels, kLineFloats) | 1U) * kLineFloats),
        worker_floats(kDepth * (input_stride + kBlockSide)) {}

  size_t block_taps;
  size_t row_blocks;
  size_t blocks;
  size_t max_slices;
  size_t input_stride;
  size_t worker_floats;
};

/// One block of a weight gradient. Pixels are packed as they are added, and multiplied into the
/// sums whenever `kDepth` have gathered.
class GradientBlock {
 public:
  GradientBlock(const Launch& launch, const WeightGradient& op, const Partition& partition,
                size_t block, float* scratch, float* sums)
      : simd_(launch.simd),
        op_(op),
        filter_(packed(op.filter)),
        shape_(op.filter.shape()),
        first_tap_(block % partition.row_blocks * partition.block_taps),
        taps_(std::min(partition.block_taps, shape_.taps() - first_tap_)),
        first_column_(block / partition.row_blocks * kBlockSide),
        columns_(std::min(kBlockSide, shape_.out_channels - first_column_)),
        panel_width_(simd_.panel_width(columns_)),
        input_stride_(partition.input_stride),
        inputs_(scratch),
        panels_(scratch + kDepth * input_stride_),
        sums_(sums + first_tap_ * shape_.in_channels * shape_.out_channels + first_column_) {}

  void zero_sums() const {
    for (size_t row = 0; row < taps_ * shape_.in_channels; ++row) {
      std::fill_n(sums_ + row * shape_.out_channels, columns_, 0.0F);
    }
  }

  /// Adds the output pixels [first, end), counted through the batch.
  void add_pixels(size_t first, size_t end) {
    // A dense layer's reads advance evenly from one image to the next.
    for (; shape_.is_dense() && first < end; first += kDepth) {
      pack(first, 0, std::min(kDepth, end - first));
      multiply();
    }
    const size_t pixels = shape_.out_pixels();
    for (size_t at = first; at < end;) {
      const size_t count = std::min(end - at, pixels - at % pixels);
      add_image_part(at / pixels, at % pixels, at % pixels + count);
      at += count;
    }
    multiply();
  }

 private:
  const std::int32_t* reads(size_t pixel) const {
    return filter_.input_pixels() + pixel * shape_.taps() + first_tap_;
  }

  /// Whether each tap of `pixel` goes on from the pixel before: in the image, or in the padding.
  bool continues(size_t pixel) const {
    const auto stride = static_cast<std::int32_t>(shape_.stride);
    return std::equal(
        reads(pixel), reads(pixel) + taps_, reads(pixel - 1),
        [&](auto now, auto before) { return now == (before < 0 ? -1 : before + stride); });
  }

  void add_image_part(size_t image, size_t first, size_t end) {
    while (first < end) {
      size_t count = 1;
      while (first + count < end && depth_ + count < kDepth && continues(first + count)) ++count;
      if (std::any_of(reads(first), reads(first) + taps_, [](auto read) { return read >= 0; })) {
        pack(image, first, count);
      }
      if (depth_ == kDepth) multiply();
      first += count;
    }
  }

  /// Packs pixels whose reads advance evenly.
  void pack(size_t image, size_t first, size_t count) {
    const size_t channels = shape_.in_channels;
    const float* input = op_.input.as<float>() + image * shape_.in_pixels() * channels;
    for (size_t tap = 0; tap < taps_; ++tap) {
      const std::int32_t read = reads(first)[tap];
      simd_.copy_rows(read < 0 ? filter_.zeros() : input + static_cast<size_t>(read) * channels,
                      read < 0 ? 0 : shape_.stride * channels,
                      inputs_ + depth_ * input_stride_ + tap * channels, input_stride_, count,
                      channels);
    }
    const float* gradient = op_.output_gradient.as<float>() + first_column_ +
                            (image * shape_.out_pixels() + first) * shape_.out_channels;
    for (size_t column = 0; column < columns_; column += panel_width_) {
      float* panel = panels_ + column * kDepth + depth_ * panel_width_;
      const size_t used = std::min(panel_width_, columns_ - column);
      if (used < panel_width_) std::fill_n(panel, count * panel_width_, 0.0F);
      simd_.copy_rows(gradient + column, shape_.out_channels, panel, panel_width_, count, used);
    }
    depth_ += count;
  }

  void multiply() {
    add_outer_products(simd_, {.inputs = inputs_,
                               .input_stride = input_stride_,
                               .rows = taps_ * shape_.in_channels,
                               .depth = depth_,
                               .gradients = {panels_, kDepth, columns_},
                               .sums = sums_,
                               .sums_stride = shape_.out_channels});
    depth_ = 0;
  }

  const SimdKernels& simd_;
  const WeightGradient& op_;
  const PackedFilter& filter_;
  ConvShape shape_;
  size_t first_tap_;
  size_t taps_;
  size_t first_column_;
  size_t columns_;
  size_t panel_width_;
  size_t input_stride_;
  float* inputs_;
  float* panels_;
  float* sums_;
  size_t depth_ = 0;
};

void add_slices(const Launch& launch, const float* sums, size_t slices, size_t stride, View total) {
  launch.for_each_stretch(total.size(), 4096, [&](size_t first, size_t end) {
    for (size_t slice = 0; slice < slices; ++slice) {
      launch.simd.add_scaled(1, sums + slice * stride + first, total.as<float>() + first,
                             end - first);
    }
  });
}

/// Few channels are summed several pixels abreast, to fill the vectors.
size_t bias_row_length(size_t channels) {
  return channels * ceil_div(256, channels);
}

/// Narrow filters have too few columns to share out, and need more slices.
size_t max_tile_slices(const ConvShape& shape) {
  return ceil_div(kTasks, ceil_div(shape.out_channels, 64));
}

void sum_by_tiles(const Launch& launch, const WeightGradient& op, float* scratch) {
  // A slice must be long enough to pay for adding up its sums.
  constexpr size_t kSliceTiles = 128;
  const PackedFilter& filter = packed(op.filter);
  const size_t tiles = tile_count(filter, op.input.items());
  const size_t slices = std::clamp<size_t>(tiles / kSliceTiles, 1, max_tile_slices(filter.shape()));
  const size_t width = launch.simd.point_columns;
  const size_t panels = filter.shape().out_channels / width;
  const size_t parts = column_parts(slices, panels, launch.threads.count());
  const size_t size = op.gradient.size();
  float* slice_sums = scratch + launch.threads.count() * tile_gradient_scratch(filter);
  launch.threads.for_each(slices * parts, [&](size_t task, size_t worker) {
    const size_t slice = task / parts;
    const size_t part = task % parts;
    sum_tile_gradient(
        launch.simd, op,
        {.first_tile = tiles * slice / slices,
         .end_tile = tiles * (slice + 1) / slices,
         .first_column = panels * part / parts * width,
         .end_column = panels * (part + 1) / parts * width,
         .sums = slice == 0 ? op.gradient.as<float>() : slice_sums + (slice - 1) * size,
         .accumulate = slice == 0},
        scratch + worker * tile_gradient_scratch(filter));
  });
  if (slices > 1) add_slices(launch, slice_sums, slices - 1, size, op.gradient);
}

/// The product has a row for each weight that the strip's pixels use, and sums over those pixels.
void add_strip(const SimdKernels& simd, const WeightGradient& op, size_t image,
               const GatherPlan::Strip& strip, float* sums) {
  const ConvShape& shape = op.filter.shape();
  const float* input = op.input.as<float>() + image * op.input.shape().item_size();
  const float* gradient =
      op.output_gradient.as<float>() + image * op.output_gradient.shape().item_size();
  Product product;
  product.source_step = shape.stride * shape.in_channels;
  product.runs = strip.pixels;
  product.matrix = {gradient, shape.out_pixels(), shape.out_channels, Layout::rows};
  for (const Run& run : strip.taps) {
    for (size_t i = 0; i < run.length; ++i) {
      const size_t row = product.rows++;
      product.source[row] = input + run.source_offset + i;
      product.start[row] = product.target[row] = sums + (run.matrix_row + i) * shape.out_channels;
      if (product.rows < kBlockRows) continue;
      simd.multiply(product);
      product.rows = 0;
    }
  }
  simd.multiply(product);
}

void sum_by_strips(const Launch& launch, const WeightGradient& op, float* slice_sums) {
  const std::span strips = packed(op.filter).strips();
  const size_t size = op.gradient.size();
  const size_t count = op.input.items() * strips.size();
  const size_t pixels = op.input.items() * op.filter.shape().out_pixels();
  const size_t slices = std::clamp<size_t>(pixels / kSlicePixels, 1, kTasks);
  launch.threads.for_each(slices, [&](size_t slice, size_t) {
    float* sums = slice_sums + slice * round_up(size, kLineFloats);
    std::fill_n(sums, size, 0.0F);
    for (size_t i = count * slice / slices; i < count * (slice + 1) / slices; ++i) {
      add_strip(launch.simd, op, i / strips.size(), strips[i % strips.size()], sums);
    }
  });
  add_slices(launch, slice_sums, slices, round_up(size, kLineFloats), op.gradient);
}

void sum_by_blocks(const Launch& launch, const WeightGradient& op, float* scratch) {
  const ConvShape& shape = op.filter.shape();
  const Partition partition(shape);
  const size_t size = op.gradient.size();
  const size_t pixels = op.input.items() * shape.out_pixels();
  // A batch just short of a power of two still gives a dense layer's workers even shares.
  const size_t whole_slices =
      shape.is_dense() ? ceil_div(pixels, kSlicePixels) : pixels / kSlicePixels;
  const size_t slices = std::clamp<size_t>(whole_slices, 1, partition.max_slices);
  float* slice_sums = scratch + launch.threads.count() * partition.worker_floats;
  const auto add_block = [&](size_t task, size_t worker) {
    const size_t slice = task / partition.blocks;
    const size_t index = task % partition.blocks;
    float* own_scratch = scratch + worker * partition.worker_floats;
    float* sums = slice == 0 ? op.gradient.as<float>() : slice_sums + (slice - 1) * size;
    GradientBlock block(launch, op, partition, index, own_scratch, sums);
    if (slice > 0) block.zero_sums();
    block.add_pixels(pixels * slice / slices, pixels * (slice + 1) / slices);
  };
  if (shape.is_dense()) {
    launch.threads.for_each_in_shares(slices * partition.blocks, add_block);
  } else {
    launch.threads.for_each(slices * partition.blocks, add_block);
  }
  if (slices > 1) add_slices(launch, slice_sums, slices - 1, size, op.gradient);
}

}  // namespace

size_t weight_scratch(const PackedFilter& filter, size_t workers) {
  const ConvShape& shape = filter.shape();
  const size_t size = shape.weights().size();
  if (filter.tiles() != nullptr) {
    return workers * tile_gradient_scratch(filter) + (max_tile_slices(shape) - 1) * size;
  }
  if (!filter.strips().empty()) return kTasks * round_up(size, kLineFloats);
  const Partition partition(shape);
  return workers * partition.worker_floats + (partition.max_slices - 1) * size;
}

void run(const Launch& launch, const WeightGradient& op) {
  const PackedFilter& filter = packed(op.filter);
  float* scratch = launch.scratch(weight_scratch(filter, launch.threads.count()));
  if (filter.tiles() != nullptr) return sum_by_tiles(launch, op, scratch);
  if (!filter.strips().empty()) return sum_by_strips(launch, op, scratch);
  sum_by_blocks(launch, op, scratch);
}

size_t bias_scratch(size_t channels) {
  return kTasks * (channels + 256);
}

void run(const Launch& launch, const BiasGradient& op) {
  const size_t channels = op.gradient.size();
  const size_t length = bias_row_length(channels);
  const size_t size = op.output_gradient.size();
  const size_t rows = ceil_div(size, length);
  const size_t slices = std::clamp<size_t>(ceil_div(rows, 32), 1, kTasks);
  float* slice_sums = launch.scratch(slices * length);
  launch.threads.for_each_in_shares(slices, [&](size_t slice, size_t) {
    float* sums = slice_sums + slice * length;
    std::fill_n(sums, length, 0.0F);
    for (size_t row = rows * slice / slices; row < rows * (slice + 1) / slices; ++row) {
      launch.simd.add_scaled(1, op.output_gradient.as<float>() + row * length, sums,
                             std::min(length, size - row * length));
    }
  });
  add_slices(launch, slice_sums, slices * length / channels, channels, op.gradient);
}

}  // namespace mscred::cpu
