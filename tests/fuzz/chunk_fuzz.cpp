// Any bytes unpack into samples, or are refused with an InputError.

#include <cstdint>

#include "mscred/error.h"
#include "store/sample_chunk.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  try {
    // The checksum would keep every change from the words, so most inputs are packed here.
    mscred::unpack_samples(size % 8 == 0 ? mscred::deflated(bytes) : std::string(bytes));
  } catch (const mscred::InputError&) {
    return 0;
  }
  return 0;
}
