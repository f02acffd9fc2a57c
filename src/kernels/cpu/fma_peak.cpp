#include "kernels/cpu/fma_peak.h"

#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3)
#define HWY_TARGET_INCLUDE "kernels/cpu/fma_peak.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <vector>

#include "core/threads.h"

HWY_BEFORE_NAMESPACE();
namespace mscred::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Returns the operations done. `seed` and `result` keep the compiler from knowing the answer.
inline double multiply_add(std::size_t rounds, float seed, float* result) {
  // Twelve chains hide the latency of two FMA units, and leave registers for the operands.
  constexpr std::size_t kChains = 12;
  const hn::ScalableTag<float> d;
  const auto factor = hn::Set(d, seed);
  hn::Vec<decltype(d)> sums[kChains];  // NOLINT(*-avoid-c-arrays)
  for (std::size_t i = 0; i < kChains; ++i) sums[i] = hn::Set(d, static_cast<float>(i));
  for (std::size_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
    for (auto& sum : sums) sum = hn::MulAdd(sum, factor, factor);
  }
  for (const auto& sum : sums) *result += hn::GetLane(sum);
  return static_cast<double>(2 * rounds * kChains * hn::Lanes(d));
}

}  // namespace mscred::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mscred {

HWY_EXPORT(multiply_add);

double measure_fma_peak(std::size_t threads) {
  constexpr std::size_t kTasksPerWorker = 16;
  constexpr std::size_t kRounds = 200'000;
  const Threads pool(threads);
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(200);
  double peak = 0;
  for (auto start = std::chrono::steady_clock::now(); start < end;) {
    std::vector<double> operations(pool.count());
    pool.for_each(kTasksPerWorker * pool.count(), [&](std::size_t task, std::size_t worker) {
      float result = 0;
      operations[worker] +=
          HWY_DYNAMIC_DISPATCH(multiply_add)(kRounds, 1 / static_cast<float>(task + 2), &result);
    });
    const auto now = std::chrono::steady_clock::now();
    const double total = std::accumulate(operations.begin(), operations.end(), 0.0);
    peak = std::max(peak, total / std::chrono::duration<double>(now - start).count());
    start = now;
  }
  return peak;
}

}  // namespace mscred
#endif
