// Any bytes are read, aligned and profiled, or refused with an InputError.

#include <array>
#include <cstdint>

#include "data/align/align.h"
#include "data/align/alignment_plan.h"
#include "data/profile.h"
#include "data/reader.h"
#include "mscred/error.h"
#include "scratch_file.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const mscred::ScratchFile file({reinterpret_cast<const char*>(data), size});
  try {
    static const mscred::Threads threads(1);
    mscred::Readings readings = mscred::read_files(std::array{file.path()}, {});
    const mscred::Alignment alignment = plan_alignment(readings, {});
    profile_signals(readings, align(readings, alignment), threads);
  } catch (const mscred::InputError&) {
    return 0;
  }
  return 0;
}
