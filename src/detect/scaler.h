#pragma once

#include <span>
#include <vector>

#include "data/series.h"
#include "detect/settings.h"

namespace mscred {

/// Maps each signal to the network's range, as (x - offset) / scale, by what training saw.
struct Scaler {
  std::vector<double> offset;
  /// 0 marks a signal that never moved in training. It has no scale of its own, so any move counts
  /// as a whole range, whatever its unit.
  std::vector<double> scale;
  double clip = 0;  ///< Scaled values are limited to this size.

  static Scaler fit(const Series& series, const Settings& settings);

  float apply(size_t signal, double value) const;
};

/// Scales rows as they arrive, and fills a missing value with the signal's last one.
class RowFiller {
 public:
  explicit RowFiller(const Scaler& scaler);

  /// Appends the scaled `rows` to `scaled`. It drops those before every signal has had a value,
  /// and returns how many.
  size_t append(std::span<const double> rows, std::vector<float>& scaled);

 private:
  const Scaler& scaler_;
  std::vector<float> last_;
  size_t unseen_;
};

}  // namespace mscred
