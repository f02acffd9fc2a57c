// Version 1: im2col, then a product straight from global memory.
//
// im2col copies each pixel's neighbourhood into a row, which turns the convolution into a plain
// matrix product. A thread then makes one sum. That is two loads for every multiply-add, so the
// memory system sets the pace while the arithmetic units idle.

#include "kernels/cuda/product.cuh"

namespace mscred::cuda {
namespace {

constexpr int kSide = 16;

__global__ void __launch_bounds__(kSide* kSide)
    global_product(Dense a, Dense b, Extents extents, ToMatrix out) {
  // Neighbouring threads take neighbouring columns, so that their loads of `b` merge into one.
  const auto row = static_cast<int>(blockIdx.x * kSide + threadIdx.y);
  const auto column = static_cast<int>(blockIdx.y * kSide + threadIdx.x);
  if (row >= extents.rows || column >= extents.columns) return;
  float sum = 0;
  for (int k = extents.slice_start(); k < extents.slice_end(); ++k) {
    const size_t in_a = extents.transpose_a ? offset(k, a.columns, row) : offset(row, a.columns, k);
    sum += a.values[in_a] * b.values[offset(k, b.columns, column)];
  }
  out.store(extents, row, column, sum);
}

}  // namespace

Dense im2col(const Launch& launch, const Patches& patches, size_t first_row, size_t rows,
             float* memory) {
  const Dense matrix(memory, rows, static_cast<size_t>(patches.columns));
  const Divisor columns(static_cast<size_t>(patches.columns));
  const int first = extent(first_row);
  for_each(launch, offset(matrix.rows, matrix.columns, 0), [=] __device__(size_t index) {
    const auto cell = static_cast<int>(index);
    memory[index] = read(patches, first + columns.quotient(cell), columns.remainder(cell));
  });
  return matrix;
}

void multiply_global(const Launch& launch, const Dense& a, const Dense& b, const Extents& extents,
                     const ToMatrix& out) {
  start(launch, global_product, {extents.grid(kSide, kSide), {kSide, kSide}}, a, b, extents, out);
}

}  // namespace mscred::cuda
