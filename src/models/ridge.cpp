#include "models/ridge.h"

#include <Eigen/Cholesky>

namespace mscred {

std::vector<double> fit_ridge(std::span<const double> rows, std::size_t inputs) {
  // Only enough to settle inputs that repeat each other.
  constexpr double kPenaltyPerRow = 1e-4;
  const auto width = static_cast<Eigen::Index>(inputs);
  const Eigen::Map<const Eigen::MatrixXd> table(rows.data(), width + 1,
                                                std::ssize(rows) / (width + 1));
  Eigen::MatrixXd products = table * table.transpose();
  products.diagonal().array() += kPenaltyPerRow * static_cast<double>(table.cols() + 1);
  const Eigen::MatrixXd square = products.topLeftCorner(width, width);
  const Eigen::VectorXd weights = square.llt().solve(products.col(width).head(width));
  return {weights.begin(), weights.end()};
}

}  // namespace mscred
