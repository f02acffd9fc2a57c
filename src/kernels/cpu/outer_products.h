#pragma once

#include <algorithm>

#include "kernels/cpu/simd_kernels.h"

namespace mscred::cpu {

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

inline void add_outer_products(const SimdKernels& simd, const OuterProducts& terms) {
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

}  // namespace mscred::cpu
