#pragma once

// What the closed-form fits share. It includes Eigen, so only their .cpp files include it.

#include <Eigen/Cholesky>

#include "models/linear_maps.h"

namespace mscred::least_squares {

using Eigen::Index;
using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

struct SampleSums {
  double count = 0;
  Vector total;
  Matrix products;

  explicit SampleSums(Index size) : total(Vector::Zero(size)), products(Matrix::Zero(size, size)) {}

  /// A sample in each column.
  void add(const Matrix& samples) {
    count += static_cast<double>(samples.cols());
    total += samples.rowwise().sum();
    products.noalias() += samples * samples.transpose();
  }

  void add(const SampleSums& other, double times) {
    count += times * other.count;
    total += times * other.total;
    products += times * other.products;
  }
};

struct Spread {
  Vector mean;
  Matrix covariance;

  explicit Spread(const SampleSums& sums)
      : mean(sums.total / sums.count),
        covariance(sums.products / sums.count - mean * mean.transpose()) {}
};

inline std::vector<float> floats(const Matrix& values) {
  return {values.data(), values.data() + values.size()};
}

/// `weights` is [outputs, inputs], which Eigen stores as our maps want it.
inline AffineMap affine(const Matrix& weights, const Vector& input_mean,
                        const Vector& output_mean) {
  return {floats(weights), floats(output_mean - weights * input_mean)};
}

}  // namespace mscred::least_squares
