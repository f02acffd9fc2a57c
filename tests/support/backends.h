#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kernels/cpu/cpu_backend.h"
#include "kernels/reference/reference_backend.h"

namespace mscred::testing {

using BackendFactory = std::function<std::shared_ptr<const Backend>(size_t threads)>;

/// The back ends under test: the CPU's instruction sets in cpu_backends.cpp, and the versions of
/// the CUDA back end in cuda/cuda_backends.cpp. The same suite is linked with each.
std::vector<BackendFactory> tuned_backends();

/// The reference, then the tuned back ends.
inline std::vector<std::shared_ptr<const Backend>> all_backends() {
  std::vector backends{make_reference_backend()};
  for (const BackendFactory& make : tuned_backends()) backends.push_back(make(2));
  return backends;
}

}  // namespace mscred::testing
