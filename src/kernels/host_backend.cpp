#include "kernels/host_backend.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <new>

namespace mscred {
namespace {

// A cache line, so that no vector load straddles two.
constexpr std::align_val_t kAlignment{64};
// At 30 signals the deepest level has 16 pixels a window, too few to pay for reading its weights.
constexpr size_t kPieceWindows = 16;
constexpr size_t kPieceBytes = size_t{256} << 20U;

/// What is installed, unless a container or `ulimit -v` allows less.
size_t usable_memory() {
  auto bytes = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  if (size_t most = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> most)
    bytes = std::min(bytes, most);
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0)
    bytes = std::min<size_t>(bytes, limit.rlim_cur);
  return bytes;
}

}  // namespace

void convert(ConstView from, View to) {
  if (from.size() != to.size()) throw std::logic_error("a copy's two sides differ in size");
  if (from.type() == to.type()) {
    std::copy_n(from.data(), from.bytes(), to.data());
  } else if (from.type() == ElementType::f32) {
    std::copy_n(from.as<float>(), from.size(), to.as<double>());
  } else {
    std::transform(from.as<double>(), from.as<double>() + from.size(), to.as<float>(),
                   [](double value) { return static_cast<float>(value); });
  }
}

MemoryLimits HostBackend::memory_limits() const {
  static const size_t usable = usable_memory();
  return {"this machine", usable, kPieceBytes, kPieceWindows};
}

Memory HostBackend::allocate(size_t bytes) const {
  return {static_cast<std::byte*>(::operator new(bytes, kAlignment)),
          [](std::byte* memory) { ::operator delete(memory, kAlignment); }};
}

void HostBackend::upload(const Context&, ConstView host, View device) const {
  convert(host, device);
}

void HostBackend::download(const Context&, ConstView device, View host) const {
  convert(device, host);
}

void HostBackend::zero(const Context&, View view) const {
  std::fill_n(view.data(), view.bytes(), std::byte{0});
}

}  // namespace mscred
