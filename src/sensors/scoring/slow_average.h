#pragma once

#include "core/state_archive.h"

namespace mscred {

/// The level that a value has had for the last hundred rows or so. One average feeds another, so
/// that something sudden is not taken for lasting in its first rows.
class SlowAverage {
 public:
  explicit SlowAverage(float start = 0) : recent_(start), level_(start) {}

  /// With a weight of 0 it stands still.
  void add(float value, float weight = 1) {
    const float rate = weight * (1.0F / 35);
    level_ += rate * (recent_ - level_);
    recent_ += rate * (value - recent_);
  }

  float level() const { return level_; }

  void serialize(StateArchive& archive) {
    archive.keep("lasting.recent", recent_);
    archive.keep("lasting.level", level_);
  }

 private:
  float recent_;
  float level_;
};

}  // namespace mscred
