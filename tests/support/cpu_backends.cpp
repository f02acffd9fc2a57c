#include "support/backends.h"

namespace mscred::testing {

std::vector<BackendFactory> tuned_backends() {
  std::vector<BackendFactory> factories;
  for (const std::string& name : cpu_instruction_sets()) {
    factories.emplace_back([name](size_t threads) { return make_cpu_backend(threads, name); });
  }
  return factories;
}

}  // namespace mscred::testing
