#include "data/time/built_in_zones.h"

#include <cctz/zone_info_source.h>

#include <cstdint>
#include <cstring>
#include <mutex>
#include <string_view>

// See cmake/time_zones.cmake.
extern "C" const char mscred_time_zones[];  // NOLINT(readability-identifier-naming)

namespace mscred {
namespace {

class ZoneInMemory final : public cctz::ZoneInfoSource {
 public:
  explicit ZoneInMemory(std::string_view bytes) : rest_(bytes) {}

  std::size_t Read(void* into, std::size_t size) override {
    const std::size_t count = rest_.copy(static_cast<char*>(into), size);
    rest_.remove_prefix(count);
    return count;
  }

  int Skip(std::size_t size) override {
    rest_.remove_prefix(std::min(size, rest_.size()));
    return 0;
  }

 private:
  std::string_view rest_;
};

using ZoneSource = std::unique_ptr<cctz::ZoneInfoSource>;

ZoneSource open_zone(const std::string& name,
                     const std::function<ZoneSource(const std::string&)>& from_system) {
  if (ZoneSource found = from_system(name)) return found;
  for (const char* at = mscred_time_zones; *at != '\0';) {
    const std::string_view own = at;
    std::uint32_t size = 0;
    std::memcpy(&size, at += own.size() + 1, sizeof(size));
    at += sizeof(size);
    if (own == name) return std::make_unique<ZoneInMemory>(std::string_view(at, size));
    at += size;
  }
  return nullptr;
}

}  // namespace

void use_built_in_zones() {
  static std::once_flag once;
  std::call_once(once, [] { cctz_extension::zone_info_source_factory = open_zone; });
}

}  // namespace mscred
