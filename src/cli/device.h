#pragma once

#include <memory>
#include <string>

#include "cli/console.h"
#include "kernels/cuda/cuda_backend.h"

namespace mscred::cli {

struct Device {
  std::string kind = "auto";
  size_t threads = 0;  ///< 0 for all cores
  CudaOptions cuda;

  /// A GPU is used only once it has passed the self-check.
  std::shared_ptr<const Backend> open(const Console& console) const;
};

}  // namespace mscred::cli
