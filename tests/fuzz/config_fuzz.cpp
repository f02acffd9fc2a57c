// Any text is a settings file, or is refused with an InputError.

#include "server/config/config.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace mscred::server;
  try {
    Config::read({}, TomlFile("fuzz.toml", {reinterpret_cast<const char*>(data), size}));
  } catch (const mscred::InputError&) {
    return 0;
  }
  return 0;
}
