// Version 2: the same im2col matrix, multiplied in tiles of shared memory.
//
// In version 1, the threads of a block all load the same few rows and columns. Here each thread
// loads one value of each operand for all to use, which divides the global loads by the tile's
// side. The im2col matrix still goes out to memory and back, as do the LSTM's gates.

#include "kernels/cuda/product.cuh"

namespace mscred::cuda {
namespace {

template <int kSide>
struct Tiles {
  // NOLINTBEGIN(*-avoid-c-arrays)
  float a[kSide][kSide + 1];  // The spare column spreads a transposed store over the banks.
  float b[kSide][kSide];
  // NOLINTEND(*-avoid-c-arrays)
};

template <int kSide>
__global__ void __launch_bounds__(kSide* kSide)
    shared_product(Dense a, Dense b, Extents extents, ToMatrix out) {
  auto& tiles = shared_memory<Tiles<kSide>>();
  const auto x = static_cast<int>(threadIdx.x);
  const auto y = static_cast<int>(threadIdx.y);
  const int first_row = static_cast<int>(blockIdx.x) * kSide;
  const int column = static_cast<int>(blockIdx.y) * kSide + x;
  float sum = 0;
  for (int first = extents.slice_start(); first < extents.slice_end(); first += kSide) {
    if (extents.transpose_a) {
      tiles.a[x][y] = read(a, first + y, first_row + x);
    } else {
      tiles.a[y][x] = read(a, first_row + y, first + x);
    }
    tiles.b[y][x] = read(b, first + y, column);
    __syncthreads();  // The tiles are whole.
    for (int k = 0; k < kSide; ++k) sum += tiles.a[y][k] * tiles.b[k][x];
    __syncthreads();  // Nobody still reads them.
  }
  if (first_row + y < extents.rows && column < extents.columns)
    out.store(extents, first_row + y, column, sum);
}

}  // namespace

void multiply_shared(const Launch& launch, const Dense& a, const Dense& b, const Extents& extents,
                     const ToMatrix& out) {
  const auto with_side = [&]<int kSide>() {
    start(launch, shared_product<kSide>,
          {extents.grid(kSide, kSide), {kSide, kSide}, sizeof(Tiles<kSide>)}, a, b, extents, out);
  };
  if (launch.options.tile == 8) with_side.operator()<8>();
  if (launch.options.tile == 16) with_side.operator()<16>();
  if (launch.options.tile == 32) with_side.operator()<32>();
}

}  // namespace mscred::cuda
