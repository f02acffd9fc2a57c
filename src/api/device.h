#pragma once

#include <functional>
#include <memory>
#include <string>

#include "kernels/cuda/cuda_backend.h"

namespace mscred {

struct Device {
  std::string kind = "auto";
  size_t threads = 0;  ///< 0 for all cores
  CudaOptions cuda;

  /// A GPU is used only once it has passed the self-check.
  std::shared_ptr<const Backend> open(const std::function<void(const std::string&)>& note =
                                          [](const std::string& /*unheard*/) {}) const;
};

}  // namespace mscred
