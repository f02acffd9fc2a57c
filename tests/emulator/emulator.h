#pragma once

// Runs the real CUDA sources on the CPU. The headers in include/ stand in for NVIDIA's.
//
// It is as unkind as a GPU may be. Memory starts as NaN; a thread runs as far as it can before the
// next one starts; and a stream does nothing until something waits for it.

#include <cstddef>
#include <set>
#include <string>

namespace emulator {

/// The machine that is emulated. MSCRED_EMULATOR sets it for a whole program: "driver=0 gpus=0".
struct Machine {
  std::size_t driver = 13000;
  std::size_t gpus = 1;
  std::size_t capability = 90;
  std::size_t memory = std::size_t{8} << 30U;
  bool reversed = false;    ///< Blocks, warps and lanes take their turns from last to first.
  bool exact_tf32 = false;  ///< tf32 keeps all of a float's bits, to check the rest of a kernel.
  /// The barrier, as "file:line", that is to do nothing; or "all".
  std::string broken_barrier;
  /// The runtime call, counted in `Record::calls`, that is to fail; 0 for none.
  std::size_t failing_call = 0;
};

/// What the program has done.
struct Record {
  std::set<std::string> barriers;
  std::size_t calls = 0;  ///< to the runtime, but for those that free something
  std::size_t direct_launches = 0;
  std::size_t graph_launches = 0;
  std::size_t graphs_built = 0;
  std::size_t bytes_copied = 0;
  std::size_t bytes_allocated = 0;
  std::size_t peak_bytes = 0;
};

Machine& machine();
Record& record();

/// Ends the program over something that CUDA forbids or leaves undefined.
[[noreturn]] void fault(const char* what);

}  // namespace emulator
