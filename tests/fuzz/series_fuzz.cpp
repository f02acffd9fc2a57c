// Any bytes give series, or are refused with an InputError, in each format that a source reads. The
// first byte chooses the format.

#include <snappy.h>

#include "mscred/error.h"
#include "sources/line_protocol/line_protocol.h"
#include "sources/mqtt/sparkplug.h"
#include "sources/mqtt/topic_pattern.h"
#include "sources/prometheus/range_answer.h"
#include "sources/remote_write/remote_write.h"
#include "support/memory_host.h"

namespace mscred::sources {
namespace {

constexpr std::int64_t kNow = 1'700'000'000'000'000'000;

void read_sparkplug(std::string_view birth, std::string_view data) {
  testing::MemoryHost host;
  Sparkplug first(host);
  first.read("spBv1.0/g/DBIRTH/n/d", birth);
  first.save();
  Sparkplug(host).read("spBv1.0/g/DDATA/n/d", data);
}

void read_any(char format, const std::string& bytes) {
  static const TimeZone zone("Europe/Berlin");
  const size_t line_end = std::min(bytes.find('\n'), bytes.size());
  SeriesBatch batch;
  std::string packed;
  switch (format) {
    case 'l':
      read_line_protocol(bytes, bytes.size() % 2 == 0 ? 1 : 1'000'000'000, kNow);
      break;
    case 'w':
      snappy::Compress(bytes.data(), bytes.size(), &packed);
      read_remote_write(packed);
      break;
    case 'q':
      add_range_answer(bytes, {"cpu", "up", "pod", "all"}, batch);
      break;
    case 'p':
      read_payload(bytes, bytes.size() % 2 == 0 ? "" : "flow", zone, kNow);
      break;
    case 's':
      read_sparkplug(bytes, std::string_view(bytes).substr(bytes.size() / 2));
      break;
    case 't':
      TopicPattern(bytes.substr(0, line_end)).match(bytes.substr(line_end));
      break;
    default:
      read_remote_write(bytes);
  }
}

}  // namespace
}  // namespace mscred::sources

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  try {
    if (size > 0) mscred::sources::read_any(bytes[0], bytes.substr(1));
  } catch (const mscred::InputError&) {
    return 0;
  }
  return 0;
}
