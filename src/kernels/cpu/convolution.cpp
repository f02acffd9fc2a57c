#include "kernels/cpu/operators.h"
#include "kernels/cpu/packed_filter.h"
#include "kernels/cpu/winograd.h"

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

/// A worker's scratch holds the gates of one block, and then what Winograd's method needs.
size_t gate_scratch(const ConvShape& shape) {
  return (suits_winograd(shape) ? TileBlock::kPixels : kBlockRows) * gate_row_stride(shape);
}

float* worker_scratch(const Launch& launch, const ConvShape& shape, size_t worker) {
  return launch.scratch(convolution_scratch(shape, launch.threads.count())) +
         convolution_scratch(shape, worker);
}

/// Applies the filter of `op` to its input, in blocks. aim(pixel, row, scratch) says where the sum
/// of a target pixel, counted through the batch, starts and goes; done(pixels, sums) follows each
/// block. An absent input counts as zeros, and leaves the sums where they start.
template <class Aim, class Done>
void apply_filter(const Launch& launch, const Convolution& op, const Aim& aim, const Done& done) {
  const ConvShape& shape = op.filter.shape();
  const size_t batch = op.output.items();
  if (suits_winograd(shape) && op.activation == Activation::none && !op.input.empty()) {
    launch.threads.for_each(TileBlock::count(shape, batch), [&](size_t index, size_t worker) {
      float* scratch = worker_scratch(launch, shape, worker);
      TileBlock block(shape, batch, index);
      for (size_t row = 0; row < block.rows; ++row) {
        std::tie(block.start[row], block.target[row]) = aim(block.pixel[row], row, scratch);
      }
      convolve_tiles(launch, op.filter, op.transposed, op.input, block,
                     scratch + gate_scratch(shape));
      done(std::span(block.pixel).first(block.rows), block.target.data());
    });
    return;
  }
  const size_t image_pixels = op.output.shape()[1] * op.output.shape()[2];
  const auto multiply = [&](const GatherPlan::Block& block, Product& product, size_t worker) {
    float* scratch = worker_scratch(launch, shape, worker);
    PerRow<size_t> pixels;
    for (size_t row = 0; row < block.rows; ++row) {
      pixels[row] = block.image[row] * image_pixels + block.target_pixel[row];
      std::tie(product.start[row], product.target[row]) = aim(pixels[row], row, scratch);
    }
    product.selu = op.activation == Activation::selu;
    if (!op.input.empty()) launch.simd.multiply(product);
    done(std::span(pixels).first(block.rows),
         op.input.empty() ? product.start.data() : product.target.data());
  };
  for_each_block(launch, packed(op.filter).direction(op.transposed), batch, op.input, multiply);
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
      launch.simd.multiply(product);
    }
  });
}

}  // namespace

size_t convolution_scratch(const ConvShape& shape, size_t workers) {
  return workers *
         (gate_scratch(shape) + (suits_winograd(shape) ? convolve_tiles_scratch(shape) : 0));
}

void run(const Launch& launch, const Convolution& op) {
  const float* bias = op.bias.empty() ? packed(op.filter).zeros() : op.bias.as<float>();
  if (op.filter.shape().is_dense()) {
    apply_dense(launch, op, bias);
    return;
  }
  float* output = op.output.as<float>();
  const size_t channels = op.output.shape()[3];
  const auto aim = [&](size_t pixel, size_t /*row*/, float* /*scratch*/) {
    float* target = output + pixel * channels;
    return std::pair(op.accumulate ? target : bias, target);
  };
  apply_filter(launch, op, aim, [](std::span<const size_t>, const float* const*) {});
}

// A block's gates go to the worker's scratch and are consumed from there, still in cache.
void run(const Launch& launch, const LstmStep& op) {
  const ConvShape& shape = op.hidden_filter.shape();
  const size_t pixels = shape.out_pixels();
  const size_t stride = gate_row_stride(shape);
  const float* frame_gates = op.frame_gates.as<float>();
  const auto* slots = op.slots.as<std::int32_t>();
  const auto aim = [&](size_t pixel, size_t row, float* scratch) {
    const auto slot = static_cast<size_t>(slots[pixel / pixels]);
    return std::pair(frame_gates + (slot * pixels + pixel % pixels) * shape.out_channels,
                     scratch + row * stride);
  };
  const auto advance = [&](std::span<const size_t> state_pixels, const float* const* sums) {
    launch.simd.update_cells({.channels = shape.in_channels,
                              .pixels = state_pixels,
                              .sums = sums,
                              .previous_cell = op.previous_cell.as<float>(),
                              .hidden = op.hidden.as<float>(),
                              .cell = op.cell.as<float>(),
                              .gates = op.gates.as<float>()});
  };
  apply_filter(launch,
               {.filter = op.hidden_filter, .input = op.previous_hidden, .output = op.hidden}, aim,
               advance);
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
