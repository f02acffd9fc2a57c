#pragma once

#include <functional>
#include <memory>
#include <string>

#include "kernels/cuda/cuda_backend.h"

namespace mscred {

struct Device {
  /// A row at a time is too little to pay for the trip to a GPU.
  static constexpr double kLiveWork = 0;

  std::string kind = "auto";
  size_t threads = 0;  ///< 0 for all cores
  CudaOptions cuda;

  /// A GPU is used only once it has passed the self-check, and by "auto" only for enough `work`, in
  /// floating-point operations.
  std::shared_ptr<const Backend> open(
      double work, const std::function<void(const std::string&)>& note =
                       [](const std::string& /*unheard*/) {}) const;
};

}  // namespace mscred
