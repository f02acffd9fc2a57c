#pragma once

#include <memory>
#include <string>

#include "kernels/backend.h"

namespace mscred::cli {

struct Device {
  std::string kind = "auto";
  size_t threads = 0;  ///< 0 for all cores

  std::shared_ptr<const Backend> open() const;
};

}  // namespace mscred::cli
