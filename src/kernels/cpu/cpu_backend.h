#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/backend.h"

namespace mscred {

/// The instruction sets that this processor has, the fastest in float32 first.
std::vector<std::string> cpu_instruction_sets();

/// The tuned float32 back end, on at most `threads` threads (0 for all cores). It uses the
/// instruction set named here, or else by the variable MSCRED_ISA, or else the first.
std::shared_ptr<const Backend> make_cpu_backend(size_t threads, std::string instruction_set = "");

}  // namespace mscred
