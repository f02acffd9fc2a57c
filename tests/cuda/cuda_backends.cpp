#include "cuda/versions.h"
#include "support/backends.h"

#ifdef MSCRED_EMULATED
#include "emulator/emulator.h"
#endif

namespace mscred::testing {

std::vector<BackendFactory> tuned_backends() {
  std::vector<BackendFactory> factories;
  for (const CudaOptions& options : cuda_versions()) {
    factories.emplace_back([options]([[maybe_unused]] size_t threads) {
#ifdef MSCRED_EMULATED
      // The suite demands the same bits from one thread and two, which here is from both orders.
      emulator::machine().reversed = threads > 1;
#endif
      return make_cuda_backend(options);
    });
  }
  return factories;
}

}  // namespace mscred::testing
