#include "records/calibration.h"

#include <algorithm>
#include <cmath>

#include "core/lists.h"

namespace mscred {

Calibration Calibration::fit(std::span<const float> logits, std::span<const std::int32_t> labels,
                             std::span<const float> class_weights) {
  // A few records that are all judged rightly must not make it certain.
  constexpr double kPullTowardsOne = 4;
  constexpr int kHalvings = 16;
  const size_t classes = class_weights.size();
  Calibration calibration{
      .shifts = mapped(class_weights, [](double weight) { return -std::log(weight); })};
  std::vector<float> probabilities(classes);
  double low = 0.1;
  double high = 10;
  for (int step = 0; step < kHalvings; ++step) {
    calibration.sharpness = std::sqrt(low * high);
    double slope = kPullTowardsOne * std::log(calibration.sharpness);
    for (size_t row = 0; row < labels.size(); ++row) {
      const auto own = logits.subspan(row * classes, classes);
      calibration.apply(own, probabilities);
      for (size_t i = 0; i < classes; ++i)
        slope += probabilities[i] * (own[i] - own[static_cast<size_t>(labels[row])]);
    }
    (slope > 0 ? high : low) = calibration.sharpness;
  }
  return calibration;
}

void Calibration::apply(std::span<const float> logits, std::span<float> probabilities) const {
  for (size_t i = 0; i < logits.size(); ++i)
    probabilities[i] = static_cast<float>(sharpness * logits[i] + (shifts.empty() ? 0 : shifts[i]));
  const float top = std::ranges::max(probabilities);
  float total = 0;
  for (float& value : probabilities) total += value = std::exp(value - top);
  for (float& value : probabilities) value /= total;
}

}  // namespace mscred
