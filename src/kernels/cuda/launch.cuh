#pragma once

#include <algorithm>

#include "kernels/cuda/operators.h"

/// All of a block's shared memory. Its size is given at launch.
extern __shared__ __align__(128) unsigned char mscred_shared_memory[];  // NOLINT(*-avoid-c-arrays)

namespace mscred::cuda {

constexpr unsigned kWarp = 32;
constexpr unsigned kThreads = 256;

template <class Layout>
__device__ Layout& shared_memory() {
  return *reinterpret_cast<Layout*>(mscred_shared_memory);
}

struct Geometry {
  dim3 grid;
  dim3 block;
  size_t shared_bytes = 0;
};

template <class... Parameters, class... Arguments>
void start(const Launch& launch, void (*kernel)(Parameters...), const Geometry& geometry,
           const Arguments&... arguments) {
  cudaLaunchConfig_t config{};
  config.gridDim = geometry.grid;
  config.blockDim = geometry.block;
  config.dynamicSmemBytes = geometry.shared_bytes;
  config.stream = launch.stream;
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

inline unsigned blocks_for(size_t count, size_t per_block) {
  return static_cast<unsigned>(ceil_div(count, per_block));
}

template <class Body>
__global__ void __launch_bounds__(kThreads) for_each_kernel(size_t count, Body body) {
  const size_t index = size_t{blockIdx.x} * kThreads + threadIdx.x;
  if (index < count) body(index);
}

/// Calls body(index) on a thread for each index below `count`.
template <class Body>
void for_each(const Launch& launch, size_t count, const Body& body) {
  if (count > 0)
    start(launch, for_each_kernel<Body>, {blocks_for(count, kThreads), kThreads}, count, body);
}

}  // namespace mscred::cuda
