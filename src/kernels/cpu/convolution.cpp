#include "kernels/cpu/operators.h"
#include "kernels/cpu/packed_filter.h"

namespace mscred::cpu {
namespace {

/// Calls body(block, product, worker) for each block of a filter applied to `source`. The product
/// comes with its operands; the body says where its rows start from and go to.
template <class Body>
void for_each_block(const Launch& launch, const PackedFilter::Direction& direction, size_t batch,
                    ConstView source, const Body& body) {
  // Tall blocks reuse a panel more often, but a small image needs more tasks to keep workers even.
  const bool plenty = direction.plan.block_count(batch, kBlockRows) >= 8 * launch.threads.count();
  const size_t block_rows = plenty ? kBlockRows : kBlockRows / 2;
  const float* values = source.as<float>();
  const size_t image_size = source.shape().item_size();
  const size_t channels = source.shape()[3];
  const size_t blocks = direction.plan.block_count(batch, block_rows);
  launch.threads.for_each(blocks, [&](size_t index, size_t worker) {
    const GatherPlan::Block block = direction.plan.block(index, batch, block_rows);
    Product product;
    product.rows = block.rows;
    product.runs = block.runs;
    product.matrix = direction.matrix;
    for (size_t row = 0; values != nullptr && row < block.rows; ++row) {
      product.source[row] =
          values + block.image[row] * image_size + block.source_pixel[row] * channels;
    }
    body(block, product, worker);
  });
}

/// The padding keeps the rows of a tile out of each other's cache sets.
size_t gate_row_stride(const ConvShape& shape) {
  return round_up(shape.out_channels, kLineFloats) + kLineFloats;
}

}  // namespace

void run(const Launch& launch, const Convolution& op) {
  const PackedFilter& filter = packed(op.filter);
  const float* bias = op.bias.empty() ? filter.zeros() : op.bias.as<float>();
  float* output = op.output.as<float>();
  const size_t image_size = op.output.shape().item_size();
  const size_t channels = op.output.shape()[3];
  const auto convolve = [&](const GatherPlan::Block& block, Product& product, size_t) {
    for (size_t row = 0; row < block.rows; ++row) {
      float* target = output + block.image[row] * image_size + block.target_pixel[row] * channels;
      product.target[row] = target;
      product.start[row] = op.accumulate ? target : bias;
    }
    product.selu = op.activation == Activation::selu;
    launch.simd.multiply(product);
  };
  for_each_block(launch, filter.direction(op.transposed), op.input.items(), op.input, convolve);
}

size_t lstm_scratch(const ConvShape& shape, size_t workers) {
  return workers * kBlockRows * gate_row_stride(shape);
}

// A block's gates go to the worker's scratch and are consumed from there, still in cache.
void run(const Launch& launch, const LstmStep& op) {
  const ConvShape& shape = op.hidden_filter.shape();
  const size_t pixels = shape.out_pixels();
  const size_t stride = gate_row_stride(shape);
  float* scratch = launch.scratch(lstm_scratch(shape, launch.threads.count()));
  const float* frame_gates = op.frame_gates.as<float>();
  const auto* slots = op.slots.as<std::int32_t>();
  const bool first_step = op.previous_hidden.empty();
  const auto advance = [&](const GatherPlan::Block& block, Product& product, size_t worker) {
    PerRow<size_t> state_pixels;
    for (size_t row = 0; row < block.rows; ++row) {
      const auto slot = static_cast<size_t>(slots[block.image[row]]);
      state_pixels[row] = block.image[row] * pixels + block.target_pixel[row];
      product.start[row] =
          frame_gates + (slot * pixels + block.target_pixel[row]) * shape.out_channels;
      product.target[row] = scratch + (worker * kBlockRows + row) * stride;
    }
    if (!first_step) launch.simd.multiply(product);
    launch.simd.update_cells({.channels = shape.in_channels,
                              .pixels = {state_pixels.data(), block.rows},
                              .sums = first_step ? product.start.data() : product.target.data(),
                              .previous_cell = op.previous_cell.as<float>(),
                              .hidden = op.hidden.as<float>(),
                              .cell = op.cell.as<float>(),
                              .gates = op.gates.as<float>()});
  };
  for_each_block(launch, packed(op.hidden_filter).direction(false), op.hidden.items(),
                 op.previous_hidden, advance);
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
