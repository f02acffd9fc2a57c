#include "cli/device.h"

#include "kernels/cpu/cpu_backend.h"
#include "mscred/error.h"

namespace mscred::cli {

std::shared_ptr<const Backend> Device::open() const {
  if (kind == "cuda") throw InputError("this mscred has no CUDA back end. Use --device cpu.");
  return make_cpu_backend(threads);
}

}  // namespace mscred::cli
