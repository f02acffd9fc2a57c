#pragma once

#include <nanobind/nanobind.h>

#include <atomic>
#include <future>
#include <string>

namespace mscred {

namespace nb = nanobind;

/// Runs work(stop) on another thread, while this one, without the GIL, looks out for Ctrl-C.
template <class Work>
auto interruptibly(const Work& work) {
  std::atomic<bool> stop = false;
  auto result = std::async(std::launch::async, work, &stop);
  for (bool done = false; !done;) {
    {
      const nb::gil_scoped_release released;
      done = result.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
    }
    if (!stop && PyErr_CheckSignals() != 0) stop = true;
  }
  if (stop) throw nb::python_error();
  return result.get();
}

inline nb::bytes as_bytes(const std::string& bytes) {
  return nb::bytes(bytes.data(), bytes.size());
}

/// Unless the build leaves them out.
void bind_objects(nb::module_& module);

}  // namespace mscred
