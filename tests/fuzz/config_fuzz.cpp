// Any text is a settings file, ours or AWS's, or is refused with an InputError.

#include "server/config/config.h"
#include "store/s3/aws_profiles.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace mscred::server;
  const std::string text(reinterpret_cast<const char*>(data), size);
  try {
    if (text.starts_with(';')) {
      mscred::read_aws_sections(text, "config");
    } else {
      Config::read({}, TomlFile("fuzz.toml", text));
    }
  } catch (const mscred::InputError&) {
    return 0;
  }
  return 0;
}
