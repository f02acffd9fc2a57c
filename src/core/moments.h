#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace mscred {

/// The value that `share` of the others lie below, to the nearest rank. There must be one.
template <class T>
T quantile(std::vector<T> values, double share) {
  const auto chosen = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, chosen);
  return *chosen;
}

/// A running mean and deviation, by Welford's method, which a large offset does not upset.
class Moments {
 public:
  void add(double value) {
    const double step = value - mean_;
    mean_ += step / ++count_;
    squares_ += step * (value - mean_);
  }

  double mean() const { return mean_; }
  double deviation() const { return std::sqrt(squares_ / count_); }

 private:
  double count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

/// A deviation from the sizes of errors, which a tenth of outliers does not change much.
inline float robust_deviation(std::vector<float> sizes) {
  // Of a normal distribution, the size that 90% stay below.
  return quantile(std::move(sizes), 0.9) / 1.645F;
}

}  // namespace mscred
