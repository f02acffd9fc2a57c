#include "detect/glitches.h"

#include "detect/moments.h"
#include "detect/score_tail.h"

namespace mscred {
namespace {

constexpr double kUsualTail = 0.02;
constexpr double kGlitchRanges = 3;
constexpr size_t kMostGlitches = 3;

size_t excursions(std::span<const double> values, const Plausible& plausible) {
  size_t count = 0;
  size_t quiet_from = 0;
  for (size_t row = 0; row < values.size(); ++row) {
    if (!plausible.excludes(values[row])) continue;
    if (row >= quiet_from) ++count;
    quiet_from = row + kQuietRows;
  }
  return count;
}

}  // namespace

std::vector<Plausible> plausible_values(const Series& series, const Settings& settings) {
  std::vector<Plausible> all(series.signals());
  if (settings.preset == Preset::paper) return all;
  for (size_t signal = 0; signal < all.size(); ++signal) {
    const std::vector<double> values = series.present_values(signal);
    if (values.empty()) continue;
    const double low = quantile(values, kUsualTail);
    const double high = quantile(values, 1 - kUsualTail);
    const double reach = kGlitchRanges * (high - low);
    const Plausible near{low - reach, high + reach};
    if (reach > 0 && excursions(values, near) <= kMostGlitches) all[signal] = near;
  }
  return all;
}

}  // namespace mscred
