#include "kernels/cpu/operators.h"
#include "kernels/cpu/packed_filter.h"
#include "kernels/cpu/winograd.h"

namespace mscred::cpu {
namespace {

constexpr size_t kGates = 4;

/// The padding keeps the rows of a tile out of each other's cache sets.
size_t gate_row_stride(size_t columns) {
  return round_up(columns, kLineFloats) + kLineFloats;
}

/// A worker's scratch holds the gates of one block, and then what Winograd's method needs.
size_t gate_scratch(const PackedFilter& filter) {
  const size_t direct = kBlockRows * gate_row_stride(filter.shape().out_channels);
  const size_t tiled = TileBlock::kPixels * gate_row_stride(kGates * kMaxPointColumns);
  return filter.tiles() == nullptr ? direct : std::max(direct, tiled);
}

/// Calls body(block, scratch, first, end) for blocks of tiles and ranges of their `panels`.
template <class Body>
void for_each_tile_block(const Launch& launch, const PackedFilter& filter, bool transposed,
                         ConstView source, size_t panels, const Body& body) {
  // With fewer tiles than this, transforming the filter takes as long as applying it.
  constexpr size_t kLeastTiles = 6;
  const size_t workers = launch.threads.count();
  const size_t tiles = tile_count(filter, source.items());
  const size_t most = std::clamp(tiles * panels / workers, kLeastTiles, TileBlock::kTiles);
  const size_t size =
      std::min(round_up(ceil_div(tiles, ceil_div(tiles, most)), 2), TileBlock::kTiles);
  const size_t blocks = ceil_div(tiles, size);
  const size_t parts = column_parts(blocks, panels, workers);
  const size_t worker_floats = convolution_scratch(filter, 1);
  float* all_scratch = launch.scratch(workers * worker_floats);
  launch.threads.for_each(blocks * parts, [&](size_t task, size_t worker) {
    float* scratch = all_scratch + worker * worker_floats;
    const size_t first = task / parts * size;
    const size_t part = task % parts;
    TileBlock block(launch.simd, filter, transposed, source, first, std::min(tiles, first + size),
                    scratch + gate_scratch(filter));
    body(block, scratch, panels * part / parts, panels * (part + 1) / parts);
  });
}

/// Calls body(block, product, worker) for each block of a filter applied directly. The product
/// comes with its weights; the body says where its rows are.
template <class Body>
void for_each_block(const Launch& launch, const PackedFilter::Direction& direction, size_t batch,
                    const Body& body) {
  // Tall blocks reuse a panel more often, but a small image needs more tasks to keep workers even.
  const bool plenty = direction.plan.block_count(batch, kBlockRows) >= 8 * launch.threads.count();
  const size_t block_rows = plenty ? kBlockRows : kBlockRows / 2;
  const size_t blocks = direction.plan.block_count(batch, block_rows);
  launch.threads.for_each(blocks, [&](size_t index, size_t worker) {
    const GatherPlan::Block block = direction.plan.block(index, batch, block_rows);
    Product product;
    product.rows = block.rows;
    product.runs = block.runs;
    product.matrix = direction.matrix;
    body(block, product, worker);
  });
}

/// Finds the pixels of a batch of images.
template <class Value>
struct Images {
  template <class AnyView>
  explicit Images(AnyView view)
      : values(view.template as<float>()),
        image_size(view.shape().item_size()),
        channels(view.shape()[3]) {}

  Value* at(size_t image, size_t pixel) const {
    return values + image * image_size + pixel * channels;
  }

  Value* values;
  size_t image_size;
  size_t channels;
};

void apply_by_tiles(const Launch& launch, const Convolution& op, const float* bias) {
  const Images<float> output(op.output);
  const size_t width = launch.simd.point_columns;
  const auto convolve = [&](TileBlock& block, float*, size_t first, size_t end) {
    block.aim([&](size_t image, size_t pixel) {
      float* target = output.at(image, pixel);
      return std::pair(op.accumulate ? target : bias, target);
    });
    for (size_t panel = first; panel < end; ++panel) block.convolve(panel * width, panel * width);
  };
  for_each_tile_block(launch, packed(op.filter), op.transposed, op.input, output.channels / width,
                      convolve);
}

void apply_directly(const Launch& launch, const Convolution& op, const float* bias) {
  const Images<const float> input(op.input);
  const Images<float> output(op.output);
  const auto multiply = [&](const GatherPlan::Block& block, Product& product, size_t) {
    block.for_each_row(
        [=, &product, add = op.accumulate](size_t row, size_t image, GatherPlan::PixelPair pixels) {
          product.source[row] = input.at(image, pixels.source);
          product.target[row] = output.at(image, pixels.target);
          product.start[row] = add ? product.target[row] : bias;
        });
    product.selu = op.activation == Activation::selu;
    launch.multiply(product);
  };
  for_each_block(launch, packed(op.filter).direction(op.transposed), op.output.items(), multiply);
}

/// A dense layer's rows lie one after another, so it needs no gather plan.
void apply_dense(const Launch& launch, const Convolution& op, const float* bias) {
  const PackedMatrix& matrix = packed(op.filter).direction(op.transposed).matrix;
  const Run whole_row{.length = matrix.rows};
  const float* input = op.input.as<float>();
  float* output = op.output.as<float>();
  launch.for_each_share(op.output.items(), kBlockRows, [&](size_t first, size_t end) {
    Product product;
    product.runs = {&whole_row, 1};
    product.matrix = matrix;
    product.selu = op.activation == Activation::selu;
    for (; first < end; first += kBlockRows) {
      product.rows = std::min(kBlockRows, end - first);
      for (size_t row = 0; row < product.rows; ++row) {
        product.source[row] = input + (first + row) * matrix.rows;
        product.target[row] = output + (first + row) * matrix.columns;
        product.start[row] = op.accumulate ? product.target[row] : bias;
      }
      launch.multiply(product);
    }
  });
}

/// The update of all channels, which still needs its pixels and their sums.
CellUpdate cell_update(const LstmStep& op) {
  return {.channels = op.cell.shape()[3],
          .count = op.cell.shape()[3],
          .previous_cell = op.previous_cell.as<float>(),
          .hidden = op.hidden.as<float>(),
          .cell = op.cell.as<float>(),
          .gates = op.gates.as<float>()};
}

/// A task makes all four gates of some channels, so that it can update their cells.
void step_by_tiles(const Launch& launch, const LstmStep& op) {
  const ConvShape& shape = op.hidden_filter.shape();
  const Images<const float> frame_gates(op.frame_gates);
  const auto* slots = op.slots.as<std::int32_t>();
  const size_t width = launch.simd.point_columns;
  const size_t stride = gate_row_stride(kGates * width);
  const auto advance = [&](TileBlock& block, float* scratch, size_t first, size_t end) {
    std::array<size_t, TileBlock::kPixels> pixels;
    std::array<const float*, TileBlock::kPixels> sums;
    size_t rows = 0;
    block.aim([&](size_t image, size_t pixel) {
      float* target = scratch + rows * stride;
      pixels[rows] = image * shape.in_pixels() + pixel;
      sums[rows++] = target;
      return std::pair(frame_gates.at(static_cast<size_t>(slots[image]), pixel), target);
    });
    CellUpdate update = cell_update(op);
    update.count = width;
    update.pixels = std::span(pixels).first(rows);
    update.sums = sums.data();
    for (size_t panel = first; panel < end; ++panel) {
      update.first_channel = panel * width;
      for (size_t gate = 0; gate < kGates; ++gate) {
        block.convolve(gate * shape.in_channels + update.first_channel, gate * width);
      }
      launch.simd.update_cells(update);
    }
  };
  for_each_tile_block(launch, packed(op.hidden_filter), false, op.previous_hidden,
                      shape.in_channels / width, advance);
}

/// With no previous state there is nothing to convolve, and the frames' gates are the sums.
void step_directly(const Launch& launch, const LstmStep& op) {
  const PackedFilter& filter = packed(op.hidden_filter);
  const bool recurrent = !op.previous_hidden.empty();
  const Images<const float> frame_gates(op.frame_gates);
  const Images<const float> previous(recurrent ? op.previous_hidden : ConstView(op.hidden));
  const auto* slots = op.slots.as<std::int32_t>();
  const size_t image_pixels = filter.shape().in_pixels();
  const size_t stride = gate_row_stride(frame_gates.channels);
  const size_t worker_floats = convolution_scratch(filter, 1);
  float* all_scratch = launch.scratch(launch.threads.count() * worker_floats);
  const CellUpdate all_cells = cell_update(op);
  const auto advance = [&](const GatherPlan::Block& block, Product& product, size_t worker) {
    float* scratch = all_scratch + worker * worker_floats;
    PerRow<size_t> pixels;
    block.for_each_row(
        [=, &product, &pixels](size_t row, size_t image, GatherPlan::PixelPair pair) {
          pixels[row] = image * image_pixels + pair.target;
          product.source[row] = previous.at(image, pair.source);
          product.start[row] = frame_gates.at(static_cast<size_t>(slots[image]), pair.target);
          product.target[row] = scratch + row * stride;
        });
    if (recurrent) launch.multiply(product);
    CellUpdate update = all_cells;
    update.pixels = std::span(pixels).first(block.rows);
    update.sums = recurrent ? product.target.data() : product.start.data();
    launch.simd.update_cells(update);
  };
  for_each_block(launch, filter.direction(false), op.hidden.items(), advance);
}

}  // namespace

size_t convolution_scratch(const PackedFilter& filter, size_t workers) {
  return workers *
         (gate_scratch(filter) + (filter.tiles() ? TileBlock::scratch_floats(filter) : 0));
}

void run(const Launch& launch, const Convolution& op) {
  const PackedFilter& filter = packed(op.filter);
  const float* bias = op.bias.empty() ? filter.zeros() : op.bias.as<float>();
  if (filter.shape().is_dense()) {
    apply_dense(launch, op, bias);
  } else if (filter.tiles() != nullptr && op.activation == Activation::none) {
    apply_by_tiles(launch, op, bias);
  } else {
    apply_directly(launch, op, bias);
  }
}

// A block's gates go to the worker's scratch and are consumed from there, still in cache.
void run(const Launch& launch, const LstmStep& op) {
  if (packed(op.hidden_filter).tiles() != nullptr && !op.previous_hidden.empty()) {
    step_by_tiles(launch, op);
  } else {
    step_directly(launch, op);
  }
}

void run(const Launch& launch, const LstmStepGradient& op) {
  const size_t height = op.cell.shape()[1];
  const size_t line = op.cell.shape()[2] * op.cell.shape()[3];
  launch.threads.for_each(op.cell.items() * height, [&](size_t task, size_t) {
    const size_t at = task * line;
    const size_t frame_at = (index_at(op.slots, task / height) * height + task % height) * line;
    const float* previous = op.previous_cell.as<float>();
    launch.simd.cell_gradient(
        {.channels = op.cell.shape()[3],
         .pixels = op.cell.shape()[2],
         .previous_cell = previous == nullptr ? nullptr : previous + at,
         .cell = op.cell.as<float>() + at,
         .hidden_gradient = op.hidden_gradient.as<float>() + at,
         .cell_gradient = op.cell_gradient.as<float>() + at,
         .gates = op.gates.as<float>() + 4 * at,
         .frame_gates_gradient = op.frame_gates_gradient.as<float>() + 4 * frame_at});
  });
}

}  // namespace mscred::cpu
