#include "kernels/cpu/simd_kernels.h"

// Tiles keep vectors in arrays, which vectors of unknown length do not allow.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3)
#define HWY_TARGET_INCLUDE "kernels/cpu/simd_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/bf16_product.h"
#include "kernels/cpu/columns-inl.h"
#include "kernels/cpu/lstm_cell-inl.h"
#include "kernels/cpu/point_product-inl.h"
#include "kernels/cpu/product-inl.h"
#include "kernels/cpu/quad_product-inl.h"
#include "kernels/cpu/winograd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mscred::cpu::HWY_NAMESPACE {
namespace {

float squared_error(const float* a, const float* b, float slope, float* gradient, size_t count) {
  const hn::ScalableTag<float> d;
  auto sums = hn::Zero(d);
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    const auto error = hn::Sub(hn::LoadU(d, a + i), hn::LoadU(d, b + i));
    sums = hn::MulAdd(error, error, sums);
    if (gradient != nullptr) hn::StoreU(hn::Mul(hn::Set(d, slope), error), d, gradient + i);
  }
  float sum = hn::GetLane(hn::SumOfLanes(d, sums));
  for (; i < count; ++i) {
    const float error = a[i] - b[i];
    sum += error * error;
    if (gradient != nullptr) gradient[i] = slope * error;
  }
  return sum;
}

float dot(const float* a, const float* b, size_t count) {
  const hn::ScalableTag<float> d;
  const size_t lanes = hn::Lanes(d);
  auto even = hn::Zero(d);
  auto odd = hn::Zero(d);
  size_t i = 0;
  for (; i + 2 * lanes <= count; i += 2 * lanes) {
    even = hn::MulAdd(hn::LoadU(d, a + i), hn::LoadU(d, b + i), even);
    odd = hn::MulAdd(hn::LoadU(d, a + i + lanes), hn::LoadU(d, b + i + lanes), odd);
  }
  float sum = hn::GetLane(hn::SumOfLanes(d, hn::Add(even, odd)));
  for (; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

void add_scaled(float factor, const float* HWY_RESTRICT from, float* HWY_RESTRICT to,
                size_t count) {
  for (size_t i = 0; i < count; ++i) to[i] += factor * from[i];
}

void combine(float a, const float* x, float b, const float* y, float* HWY_RESTRICT to,
             size_t count) {
  for (size_t i = 0; i < count; ++i) to[i] = a * x[i] + b * y[i];
}

template <bool kAdd>
void copy_rows(const float* from, size_t from_stride, float* to, size_t to_stride, size_t rows,
               size_t count) {
  with_vector_dividing(count, [=](auto d) HWY_ATTR {
    for (size_t row = 0; row < rows; ++row) {
      for (size_t i = 0; i < count; i += hn::Lanes(d)) {
        auto value = hn::LoadU(d, from + row * from_stride + i);
        if constexpr (kAdd) value = hn::Add(value, hn::LoadU(d, to + row * to_stride + i));
        hn::StoreU(value, d, to + row * to_stride + i);
      }
    }
  });
}

constexpr const char* kName = HWY_TARGET == HWY_AVX3   ? "avx512"
                              : HWY_TARGET == HWY_AVX2 ? "avx2"
                              : HWY_TARGET == HWY_SSE4 ? "sse4"
                              : HWY_TARGET == HWY_NEON ? "neon"
                                                       : "scalar";

constexpr SimdKernels kKernels{
    .name = kName,
    .panel_width = panel_width,
    .multiply = multiply,
    .multiply_quads = kMultiplyQuads,
    .tiles = {Winograd<3, 2>::kTransforms, Winograd<4, 2>::kTransforms,
              Winograd<kMaxTileSide, 2>::kTransforms, Winograd<4, kMaxTileKernel>::kTransforms,
              Winograd<4, kMaxTileKernel, 2>::kTransforms},
    .point_columns = WideTile::kColumns,
    .multiply_points = multiply_points,
    .update_cells = update_cells,
    .cell_gradient = cell_gradient,
    .sum_columns = sum_columns,
    .map_columns = map_columns,
    .squared_error = squared_error,
    .dot = dot,
    .add_scaled = add_scaled,
    .combine = combine,
    .sum_products = sum_products,
    .copy_rows = copy_rows<false>,
    .add_rows = copy_rows<true>};
static_assert(kKernels.point_columns <= kMaxPointColumns);

}  // namespace
}  // namespace mscred::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mscred::cpu {

std::vector<const SimdKernels*> supported_kernels() {
  std::vector<const SimdKernels*> kernels;
  const auto offer = [&](std::int64_t target, const SimdKernels* compiled) {
    if (compiled != nullptr && (hwy::SupportedTargets() & target) != 0) kernels.push_back(compiled);
  };
  offer(HWY_AVX3, HWY_CHOOSE_AVX3(kKernels));
  offer(HWY_AVX2, HWY_CHOOSE_AVX2(kKernels));
  offer(HWY_SSE4, HWY_CHOOSE_SSE4(kKernels));
  offer(HWY_NEON, HWY_CHOOSE_NEON(kKernels));
  const SimdKernels* const baseline = HWY_CHOOSE_FALLBACK(kKernels);
  if (kernels.empty() || kernels.back() != baseline) kernels.push_back(baseline);
  if (const SimdKernels* rounding = with_bf16_products(*kernels[0])) kernels.push_back(rounding);
  return kernels;
}

}  // namespace mscred::cpu
#endif
