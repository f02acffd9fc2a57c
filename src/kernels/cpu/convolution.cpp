#include "kernels/cpu/blocks.h"
#include "kernels/cpu/operators.h"

namespace mscred::cpu {
namespace {

void apply_by_tiles(const Launch& launch, const Convolution& op, const float* bias) {
  const Images<float> output(op.output);
  const size_t width = launch.simd.point_columns;
  const auto convolve = [&](TileBlock& block, size_t first, size_t end, size_t) {
    block.aim([&](size_t image, size_t pixel) {
      float* target = output.at(image, pixel);
      return std::pair(op.accumulate ? target : bias, target);
    });
    for (size_t panel = first; panel < end; ++panel)
      block.convolve(panel * width, panel * width, op.activation);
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
    product.activation = op.activation;
    launch.multiply(product);
  };
  for_each_block(launch, packed(op.filter).direction(op.transposed), op.output.items(), true,
                 multiply);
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
    product.activation = op.activation;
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

}  // namespace

void run(const Launch& launch, const Convolution& op) {
  const PackedFilter& filter = packed(op.filter);
  const float* bias = op.bias.empty() ? filter.zeros() : op.bias.as<float>();
  if (filter.shape().is_dense()) {
    apply_dense(launch, op, bias);
  } else if (filter.goes_by_tiles(op.transposed)) {
    apply_by_tiles(launch, op, bias);
  } else {
    apply_directly(launch, op, bias);
  }
}

}  // namespace mscred::cpu
