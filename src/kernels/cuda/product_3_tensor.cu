// Version 3: an implicit product on tensor cores, with the LSTM's gates fused in.
//
// The im2col matrix is never written: tiles are gathered straight from the image, and rounded to
// the tensor cores' format on their way into shared memory. The next tile's loads are in flight
// while this one is multiplied. A channel's four gates are neighbouring columns, so the block that
// sums them also updates the cell, and a whole ConvLSTM step is one launch with no buffer between.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include "kernels/cuda/product.cuh"

// NOLINTBEGIN(*-avoid-c-arrays): std::array is not device code.
namespace mscred::cuda {
namespace {

namespace wmma = nvcuda::wmma;

constexpr int kRows = kTensorTileRows;
constexpr int kColumns = kTensorTileColumns;
constexpr int kDepth = Extents::kSliceMultiple;
constexpr int kFragment = 16;
// Eight warps, four down and two across, each own 2 x 2 fragments.
constexpr int kWarpSide = 2 * kFragment;

template <Precision>
struct Format {
  static constexpr bool kCompiled = false;
};

template <>
struct Format<Precision::fp16> {
  static constexpr bool kCompiled = true;
  static constexpr int kStep = 16;
  using Stored = __half;
  using Operand = __half;
  __device__ static Stored round(float value) { return __float2half_rn(value); }
};

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
template <>
struct Format<Precision::bf16> {
  static constexpr bool kCompiled = true;
  static constexpr int kStep = 16;
  using Stored = __nv_bfloat16;
  using Operand = __nv_bfloat16;
  __device__ static Stored round(float value) { return __float2bfloat16_rn(value); }
};

template <>
struct Format<Precision::tf32> {
  static constexpr bool kCompiled = true;
  static constexpr int kStep = 8;
  using Stored = float;
  using Operand = wmma::precision::tf32;
  __device__ static Stored round(float value) { return wmma::__float_to_tf32(value); }
};
#endif

/// A tile in shared memory. Padding spreads its rows over the banks, and PTX wants each aligned to
/// a fragment, which is up to 32 bytes.
template <class Element, int kHeight, int kWidth>
struct alignas(32) Tile {
  static constexpr int kStride = kWidth + 32 / static_cast<int>(sizeof(Element));
  Element at[kHeight][kStride];
};

/// The sums take the operands' place once those are done with.
using SumTile = Tile<float, kRows, kColumns>;

/// One thread's share of a tile, in registers on its way from global to shared memory.
template <class F, int kHeight, int kWidth>
struct Share {
  using Target = Tile<typename F::Stored, kHeight, kWidth>;
  static constexpr int kAcross = kWidth / 4;
  static constexpr int kRowsApart = static_cast<int>(kThreads) / kAcross;
  static constexpr int kCount = kHeight / kRowsApart;

  __device__ static int row(int i) {
    return static_cast<int>(threadIdx.x) / kAcross + i * kRowsApart;
  }
  __device__ static int column() { return static_cast<int>(threadIdx.x) % kAcross * 4; }

  template <class Matrix>
  __device__ void fetch(const Matrix& matrix, int top, int left) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) values[i] = read_four(matrix, top + row(i), left + column());
  }

  __device__ void put(Target& tile, float scale) const {
    struct alignas(4 * sizeof(typename F::Stored)) Four {
      typename F::Stored at[4];
    };
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const float4 v = values[i];
      *reinterpret_cast<Four*>(&tile.at[row(i)][column()]) = {
          {F::round(v.x * scale), F::round(v.y * scale), F::round(v.z * scale),
           F::round(v.w * scale)}};
    }
  }

  float4 values[kCount];
};

/// The power of two that brings a tensor's largest value just within fp16's range.
__device__ float scale_for(const float* largest) {
  if (largest == nullptr) return 1;
  int exponent = 0;
  frexpf(*largest, &exponent);
  return ldexpf(1, 15 - max(-45, min(exponent, 128)));
}

/// One warp's part of the sums.
template <class F, bool kTransposeA>
struct WarpSums {
  template <class Use, class Element, class Layout = void>
  using Fragment = wmma::fragment<Use, kFragment, kFragment, F::kStep, Element, Layout>;
  using ALayout = std::conditional_t<kTransposeA, wmma::col_major, wmma::row_major>;

  __device__ static int top() { return static_cast<int>(threadIdx.x / kWarp / 2) * kWarpSide; }
  __device__ static int left() { return static_cast<int>(threadIdx.x / kWarp % 2) * kWarpSide; }

  __device__ WarpSums() {
#pragma unroll
    for (auto& fragment : sums) wmma::fill_fragment(fragment, 0.0F);
  }

  template <class ATile, class BTile>
  __device__ void add(const ATile& a_tile, const BTile& b_tile) {
#pragma unroll 1  // Unrolled, tf32's four steps of fragments spill the registers.
    for (int k = 0; k < kDepth; k += F::kStep) {
      Fragment<wmma::matrix_a, typename F::Operand, ALayout> a[2];
      Fragment<wmma::matrix_b, typename F::Operand, wmma::row_major> b[2];
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        const int row = top() + i * kFragment;
        wmma::load_matrix_sync(a[i], kTransposeA ? &a_tile.at[k][row] : &a_tile.at[row][k],
                               ATile::kStride);
        wmma::load_matrix_sync(b[i], &b_tile.at[k][left() + i * kFragment], BTile::kStride);
      }
#pragma unroll
      for (int i = 0; i < 4; ++i) wmma::mma_sync(sums[i], a[i / 2], b[i % 2], sums[i]);
    }
  }

  __device__ void put(SumTile& tile) const {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      wmma::store_matrix_sync(&tile.at[top() + i / 2 * kFragment][left() + i % 2 * kFragment],
                              sums[i], SumTile::kStride, wmma::mem_row_major);
    }
  }

  Fragment<wmma::accumulator, float> sums[4];
};

__device__ int first_row() {
  return static_cast<int>(blockIdx.x) * kRows;
}

__device__ int first_column() {
  return static_cast<int>(blockIdx.y) * kColumns;
}

__device__ void finish(const ToMatrix& out, const SumTile& tile, const Extents& extents,
                       float scale) {
  const int column = static_cast<int>(threadIdx.x) % kColumns;
  if (first_column() + column >= extents.columns) return;
  const int rows = min(kRows, extents.rows - first_row());
  for (int row = static_cast<int>(threadIdx.x) / kColumns; row < rows;
       row += static_cast<int>(kThreads) / kColumns) {
    out.store(extents, first_row() + row, first_column() + column, tile.at[row][column] * scale);
  }
}

__device__ void finish(const ToCells& out, const SumTile& tile, const Extents& extents,
                       float scale) {
  constexpr int kChannels = kColumns / 4;
  const int column = static_cast<int>(threadIdx.x) % kChannels * 4;
  if (first_column() + column >= extents.columns) return;
  const int rows = min(kRows, extents.rows - first_row());
  for (int row = static_cast<int>(threadIdx.x) / kChannels; row < rows;
       row += static_cast<int>(kThreads) / kChannels) {
    const float4 sums = *reinterpret_cast<const float4*>(&tile.at[row][column]);
    out.store(first_row() + row, (first_column() + column) / 4,
              {sums.x * scale, sums.y * scale, sums.z * scale, sums.w * scale});
  }
}

template <class F, bool kTransposeA, class Out>
__device__ void multiply_tile(const TensorOperands& operands, const Extents& extents,
                              const Out& out) {
  using AShare = Share<F, kTransposeA ? kDepth : kRows, kTransposeA ? kRows : kDepth>;
  using BShare = Share<F, kDepth, kColumns>;
  using Sums = WarpSums<F, kTransposeA>;
  struct Tiles {
    typename AShare::Target a;
    typename BShare::Target b;
  };
  static_assert(sizeof(Tiles) <= sizeof(SumTile));
  auto& tiles = shared_memory<Tiles>();
  const float a_scale = scale_for(operands.a_largest);
  const float b_scale = scale_for(operands.b_largest);
  const bool has_sums =
      first_row() + Sums::top() < extents.rows && first_column() + Sums::left() < extents.columns;

  AShare a{};
  BShare b{};
  Sums sums;
  // Each round fetches one tile and multiplies the one before, so the first has none to multiply.
  for (int k = extents.slice_start();; k += kDepth) {
    const bool more = k < extents.slice_end();
    if (more) {
      a.fetch(operands.a, kTransposeA ? k : first_row(), kTransposeA ? first_row() : k);
      b.fetch(operands.b, k, first_column());
    }
    if (has_sums && k > extents.slice_start()) sums.add(tiles.a, tiles.b);
    __syncthreads();  // Nobody still reads the tiles.
    if (!more) break;
    a.put(tiles.a, a_scale);
    b.put(tiles.b, b_scale);
    __syncthreads();  // The tiles are whole.
  }
  if (has_sums) sums.put(shared_memory<SumTile>());
  __syncthreads();  // Threads finish other warps' sums, so that their stores are contiguous.
  finish(out, shared_memory<SumTile>(), extents, 1 / (a_scale * b_scale));
}

template <Precision kPrecision, bool kTransposeA, class Out>
__global__ void __launch_bounds__(kThreads, 2)
    tensor_product(TensorOperands operands, Extents extents, Out out) {
  if constexpr (Format<kPrecision>::kCompiled) {
    multiply_tile<Format<kPrecision>, kTransposeA>(operands, extents, out);
  } else {
    __trap();
  }
}

template <bool kTransposeA, class Out>
void start_product(const Launch& launch, const TensorOperands& operands, const Extents& extents,
                   const Out& out) {
  auto* kernel = tensor_product<Precision::tf32, kTransposeA, Out>;
  if (launch.options.precision == Precision::bf16)
    kernel = tensor_product<Precision::bf16, kTransposeA, Out>;
  if (launch.options.precision == Precision::fp16)
    kernel = tensor_product<Precision::fp16, kTransposeA, Out>;
  start(launch, kernel, {extents.grid(kRows, kColumns), kThreads, sizeof(SumTile)}, operands,
        extents, out);
}

}  // namespace

void multiply_tensor(const Launch& launch, const TensorOperands& operands, const Extents& extents,
                     const ToMatrix& out) {
  if (extents.transpose_a) {
    start_product<true>(launch, operands, extents, out);
  } else {
    start_product<false>(launch, operands, extents, out);
  }
}

void multiply_tensor(const Launch& launch, const TensorOperands& operands, const Extents& extents,
                     const ToCells& out) {
  start_product<false>(launch, operands, extents, out);
}

}  // namespace mscred::cuda
// NOLINTEND(*-avoid-c-arrays)
