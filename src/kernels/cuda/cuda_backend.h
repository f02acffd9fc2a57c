#pragma once

// The CUDA back end as the rest of the program sees it, with no CUDA type.

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "kernels/backend.h"

namespace mscred {

/// What the operands of a product are rounded to. Tensors and sums are always float32.
enum class Precision : std::uint8_t { fp32, tf32, bf16, fp16 };
constexpr std::array<const char*, 4> kPrecisionNames{"fp32", "tf32", "bf16", "fp16"};

/// The three versions of convolution, the slowest first.
enum class ConvolutionKernel : std::uint8_t { global, shared, tensor };
constexpr std::array<const char*, 3> kKernelNames{"global", "shared", "tensor"};

struct CudaOptions {
  int device = 0;
  Precision precision = Precision::tf32;
  ConvolutionKernel kernel = ConvolutionKernel::tensor;
  int tile = 16;  ///< of the shared-memory version: 8, 16 or 32
  /// Floats for an im2col matrix, and as many for partial sums. Larger products go in parts.
  size_t scratch_floats = size_t{8} << 20U;
};

struct Gpu {
  std::string name;
  int capability = 0;  ///< 90 for sm_90
  size_t memory_bytes = 0;
};

/// What CUDA finds on this machine. Versions are CUDA's: 13000 for 13.0, and 0 for none.
struct CudaSurvey {
  int runtime_version = 0;
  int driver_version = 0;
  std::vector<Gpu> gpus;
  std::string problem;  ///< why the first GPU cannot be used; empty if it can
  std::string remedy;
};

CudaSurvey survey_cuda();

/// A precision that tensor cores lack, on this card or any, runs in fp32 on the shared-memory
/// version; the name tells. Throws `Error` if there is no usable GPU.
std::shared_ptr<const Backend> make_cuda_backend(const CudaOptions& options = {});

/// A queue that runs on the caller's `cudaStream_t`, which must outlive it.
std::unique_ptr<Queue> borrow_cuda_stream(int device, void* stream);

}  // namespace mscred
