#include "core/duration.h"

#include <fmt/format.h>

namespace mscred {

std::string duration_text(double seconds) {
  constexpr double kMinute = 60;
  constexpr double kHour = 60 * kMinute;
  if (seconds < kMinute) return fmt::format("{:.3g} s", seconds);
  if (seconds < 2 * kHour) return fmt::format("{:.3g} min", seconds / kMinute);
  return fmt::format("{:.4g} h", seconds / kHour);
}

}  // namespace mscred
