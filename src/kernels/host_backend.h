#pragma once

#include "kernels/backend.h"

namespace mscred {

/// Copies between two tensors on the host, converting between floating-point types.
void convert(ConstView from, View to);

/// Memory and copies for back ends whose tensors live on the host.
class HostBackend : public Backend {
 public:
  MemoryLimits memory_limits() const final;
  Memory allocate(size_t bytes) const final;
  void upload(const Context& context, ConstView host, View device) const final;
  void download(const Context& context, ConstView device, View host) const final;
  void zero(const Context& context, View view) const override;
};

}  // namespace mscred
