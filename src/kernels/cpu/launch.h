#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "core/threads.h"
#include "core/view.h"
#include "kernels/cpu/simd_kernels.h"

namespace mscred::cpu {

/// What an operation runs with.
struct Launch {
  const SimdKernels& simd;
  const Threads& threads;
  std::span<std::byte> workspace;

  float* scratch(size_t floats) const {
    if (floats * sizeof(float) > workspace.size()) throw std::logic_error("too little workspace");
    return reinterpret_cast<float*>(workspace.data());
  }

  void multiply(const Product& product) const {
    (product.matrix.layout == Layout::quads ? simd.multiply_quads : simd.multiply)(product);
  }

  /// Calls body(first, end) for stretches that cover [0, count).
  template <class Body>
  void for_each_stretch(size_t count, size_t length, const Body& body) const {
    threads.for_each(ceil_div(count, length), [&](size_t task, size_t) {
      body(task * length, std::min(count, (task + 1) * length));
    });
  }

  /// Calls body(first, end) for a share of [0, count) on each worker, of at least `least`. The
  /// shares depend on the threads, so the results must not depend on the shares.
  template <class Body>
  void for_each_share(size_t count, size_t least, const Body& body) const {
    const size_t shares = std::clamp<size_t>(count / least, 1, threads.count());
    threads.for_each_in_shares(shares, [&](size_t share, size_t) {
      body(count * share / shares, count * (share + 1) / shares);
    });
  }
};

inline size_t index_at(ConstView indices, size_t position) {
  return static_cast<size_t>(indices.as<std::int32_t>()[position]);
}

}  // namespace mscred::cpu
