// Any bytes are read as a series, or refused with an InputError.

#include <array>
#include <cstdint>

#include "data/reader.h"
#include "mscred/error.h"
#include "scratch_file.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const mscred::ScratchFile file({reinterpret_cast<const char*>(data), size});
  try {
    mscred::read_series(std::array{file.path()}, {});
  } catch (const mscred::InputError&) {
    return 0;
  }
  return 0;
}
