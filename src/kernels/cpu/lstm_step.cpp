#include "kernels/cpu/blocks.h"
#include "kernels/cpu/operators.h"

namespace mscred::cpu {
namespace {

constexpr size_t kGates = 4;

/// The padding keeps the rows of a tile out of each other's cache sets.
size_t gate_row_stride(size_t columns) {
  return round_up(columns, kLineFloats) + kLineFloats;
}

/// The gates of one block.
size_t gate_scratch(const PackedFilter& filter) {
  const size_t direct = kBlockRows * gate_row_stride(filter.shape().out_channels);
  const size_t tiled = TileBlock::kPixels * gate_row_stride(kGates * kMaxPointColumns);
  return filter.tiles() == nullptr ? direct : std::max(direct, tiled);
}

/// The workers' gates come last in the workspace, after what Winograd's method needs.
float* worker_gates(const Launch& launch, const PackedFilter& filter, size_t worker) {
  const size_t floats = convolution_scratch(filter, launch.threads.count());
  return launch.scratch(floats) + floats - (worker + 1) * gate_scratch(filter);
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
  const auto advance = [&](TileBlock& block, size_t first, size_t end, size_t worker) {
    float* scratch = worker_gates(launch, packed(op.hidden_filter), worker);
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
  const CellUpdate all_cells = cell_update(op);
  const auto advance = [&](const GatherPlan::Block& block, Product& product, size_t worker) {
    float* scratch = worker_gates(launch, filter, worker);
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
  for_each_block(launch, filter.direction(false), op.hidden.items(), false, advance);
}

}  // namespace

size_t convolution_scratch(const PackedFilter& filter, size_t workers) {
  return workers *
         (gate_scratch(filter) + (filter.tiles() ? TileBlock::scratch_floats(filter) : 0));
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
