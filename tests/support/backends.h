#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kernels/cpu/cpu_backend.h"
#include "kernels/reference/reference_backend.h"

namespace mscred::testing {

using BackendFactory = std::function<std::shared_ptr<const Backend>(size_t threads)>;

/// Every back end that this machine can run, but for the reference. One added here is put through
/// all the tests of kernels and models.
inline std::vector<BackendFactory> tuned_backends() {
  std::vector<BackendFactory> factories;
  for (const std::string& name : cpu_instruction_sets()) {
    factories.emplace_back([name](size_t threads) { return make_cpu_backend(threads, name); });
  }
  return factories;
}

/// The reference, then the tuned back ends.
inline std::vector<std::shared_ptr<const Backend>> all_backends() {
  std::vector backends{make_reference_backend()};
  for (const BackendFactory& make : tuned_backends()) backends.push_back(make(2));
  return backends;
}

}  // namespace mscred::testing
