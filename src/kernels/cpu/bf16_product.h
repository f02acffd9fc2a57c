#pragma once

#include "kernels/cpu/simd_kernels.h"

namespace mscred::cpu {

/// The AVX-512 kernels, but Winograd's products round their operands to bfloat16 and take two at a
/// time. Null if this processor cannot.
const SimdKernels* with_bf16_products(const SimdKernels& avx512);

}  // namespace mscred::cpu
