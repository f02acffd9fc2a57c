#include "kernels/host_backend.h"

#include <algorithm>
#include <new>

namespace mscred {
namespace {

// A cache line, so that no vector load straddles two.
constexpr std::align_val_t kAlignment{64};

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

}  // namespace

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
