// Any bytes are read, aligned and profiled, or refused with an InputError.

#include <array>
#include <cstdint>

#include "data/align/align.h"
#include "data/profile.h"
#include "data/reader.h"
#include "mscred/error.h"
#include "scratch_file.h"
#include "support/zip.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string bytes(reinterpret_cast<const char*>(data), size);
  // An archive's checksums would keep every change from a workbook's XML, so it is packed here.
  if (bytes.starts_with("xl/")) bytes = mscred::zipped(mscred::files_in_lines(bytes));
  const mscred::ScratchFile file(bytes);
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
