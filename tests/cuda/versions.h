#pragma once

#include <vector>

#include "kernels/cuda/cuda_backend.h"

namespace mscred::testing {

/// So little that the suite's larger products go in several parts.
constexpr size_t kSmallScratch = size_t{1} << 15U;

inline CudaOptions on_tensor_cores(Precision precision) {
  return {.precision = precision, .scratch_floats = kSmallScratch};
}

inline CudaOptions with_im2col(ConvolutionKernel kernel, int tile = 16) {
  return {.kernel = kernel, .tile = tile, .scratch_floats = kSmallScratch};
}

inline std::vector<CudaOptions> cuda_versions() {
  return {with_im2col(ConvolutionKernel::global),
          with_im2col(ConvolutionKernel::shared, 8),
          with_im2col(ConvolutionKernel::shared, 16),
          with_im2col(ConvolutionKernel::shared, 32),
          on_tensor_cores(Precision::tf32),
          on_tensor_cores(Precision::bf16),
          on_tensor_cores(Precision::fp16)};
}

}  // namespace mscred::testing
