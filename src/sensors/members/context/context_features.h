#pragma once

#include <cmath>
#include <numbers>

#include "models/context_samples.h"
#include "models/linear_maps.h"
#include "sensors/model.h"

namespace mscred {

/// Makes a group's rows of `ContextSamples`. An angle's own column is its cosine, and its sine
/// comes after all signals.
class ContextFeatures {
 public:
  ContextFeatures(const Model& model, const Group& group) : sines_(group.size()) {
    const std::vector<float> periods = model.periods();
    for (size_t place = 0; place < group.size(); ++place) {
      owners_.push_back(place);
      const float period = periods[group.signals[place]];
      radians_.push_back(period > 0 ? 2 * std::numbers::pi_v<float> / period : 0);
    }
    for (size_t place = 0; place < group.size(); ++place) {
      if (!is_angle(place)) continue;
      sines_[place] = owners_.size();
      owners_.push_back(place);
    }
    earlier_ = features_ = std::vector<float>(ContextSamples::kFeaturesPerColumn * owners_.size());
  }

  const std::vector<size_t>& owners() const { return owners_; }
  std::span<const float> features() const { return features_; }
  bool is_angle(size_t place) const { return radians_[place] > 0; }

  /// Each signal must then be `set`, as often as need be.
  void next_row() {
    earlier_ = features_;
    seen_ = std::min(seen_ + 1, kSettledRows);
  }

  void set(size_t place, float value) {
    if (!is_angle(place)) {
      set_column(place, value);
      return;
    }
    // Near its usual direction, the sine moves as the signal itself does.
    const float radius = 1 / radians_[place];
    set_column(place, radius * std::cos(value / radius));
    set_column(sines_[place], radius * std::sin(value / radius));
  }

  /// The signal that these columns stand for; for an angle, in the turn of `near`.
  float value_of(std::span<const float> columns, size_t place, float near) const {
    if (!is_angle(place)) return columns[place];
    const float angle = std::atan2(columns[sines_[place]], columns[place]);
    const float turn = 2 * std::numbers::pi_v<float>;
    return near + std::remainder(angle - near * radians_[place], turn) / radians_[place];
  }

  /// After a break the averages are guesses. This is how far that may take one of the map's
  /// outputs, in standard deviations.
  float start_up_error(const AffineMap& map, size_t column) const {
    if (seen_ == kSettledRows) return 0;
    float error = 0;
    size_t feature = owners_.size();
    for (const float rows : ContextSamples::kRows) {
      float weights = 0;
      for (const size_t end = feature + owners_.size(); feature < end; ++feature)
        weights += std::abs(map.weights[feature * owners_.size() + column]);
      error += weights * std::pow(1 - 1 / rows, seen_ - 1);
    }
    return error / 2;
  }

  void restart() { seen_ = 0; }
  void serialize(StateArchive& archive) {
    archive.keep("context.features", features_);
    archive.keep("context.seen", seen_);
  }

 private:
  static constexpr float kSettledRows = 6 * ContextSamples::kRows.back();

  void set_column(size_t column, float value) {
    features_[column] = value;
    for (const float rows : ContextSamples::kRows) {
      column += owners_.size();
      features_[column] = earlier_[column] + (value - earlier_[column]) / std::min(rows, seen_);
    }
  }

  std::vector<size_t> owners_;
  std::vector<float> radians_;  ///< in a standard deviation; 0 for what is no angle
  std::vector<size_t> sines_;
  std::vector<float> features_;
  std::vector<float> earlier_;
  float seen_ = 0;
};

}  // namespace mscred
