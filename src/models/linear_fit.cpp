#include "models/linear_fit.h"

#include <Eigen/Eigenvalues>

#include "core/view.h"
#include "models/moving_averages.h"
#include "models/sample_sums.h"

namespace mscred {
namespace {

using namespace least_squares;  // NOLINT(google-build-using-namespace)

constexpr size_t kFolds = 5;
// More rows would change the fit by less than its noise.
constexpr size_t kMostFittedRows = 100'000;
constexpr Index kAverages = MovingAverages::kRows.size();
// Penalties and floors are shares of a signal's variance.
constexpr std::array kForecastPenalties{0.01, 0.1, 1.0, 10.0};
constexpr double kOwnPenalty = 1e-3;
// Without it, two signals that copy each other would make a rounding error look like a fault.
constexpr double kLeastVariance = 0.01;
constexpr double kPcaVarianceShare = 0.85;

// A sample is the row's signals, followed by the averages before it.
std::vector<SampleSums> sums_by_fold(std::span<const float> rows, size_t signals, Index size,
                                     std::span<const Fold> folds, StopRequest stop) {
  constexpr Index kBlock = 256;
  const size_t stride = ceil_div(folds.back().end_row, kMostFittedRows);
  std::vector<SampleSums> sums;
  MovingAverages averages(signals);
  Matrix block(size, kBlock);
  size_t row = 0;
  for (const Fold& fold : folds) {
    SampleSums& sum = sums.emplace_back(size);
    Index filled = 0;
    for (; row < fold.end_row; ++row) {
      const auto values = rows.subspan(row * signals, signals);
      if (row >= MovingAverages::kWarmUpRows / 2 && row % stride == 0) {
        double* const rest = std::ranges::copy(values, block.col(filled++).data()).out;
        std::copy_n(averages.values().begin(), size - std::ssize(values), rest);
      }
      averages.add(values);
      if (filled < kBlock && row + 1 < fold.end_row) continue;
      stop.throw_if_requested();
      sum.add(block.leftCols(filled));
      filled = 0;
    }
  }
  return sums;
}

Matrix ridge(Matrix inputs_covariance, const Matrix& with_outputs, double penalty) {
  inputs_covariance.diagonal().array() += penalty;
  return inputs_covariance.llt().solve(with_outputs);
}

/// [averages, signals]
Matrix forecast_weights(const Spread& spread, Index signals, double penalty) {
  const Index inputs = kAverages * signals;
  return ridge(spread.covariance.bottomRightCorner(inputs, inputs),
               spread.covariance.bottomLeftCorner(inputs, signals), penalty);
}

/// Each signal's sum of squared errors over `unseen`, for weights that were fitted on `seen`.
Vector forecast_errors(const Matrix& weights, const Spread& seen, const SampleSums& unseen) {
  const Index signals = weights.cols();
  Matrix error_of_sample(seen.mean.size(), signals);
  error_of_sample << Matrix::Identity(signals, signals), -weights;
  const Spread spread(unseen);
  const Vector shift = spread.mean - seen.mean;
  const Matrix about_seen_mean = spread.covariance + shift * shift.transpose();
  return unseen.count *
         (about_seen_mean * error_of_sample).cwiseProduct(error_of_sample).colwise().sum();
}

AffineMap forecast_map(const Spread& spread, const std::vector<double>& penalties) {
  const auto signals = std::ssize(penalties);
  Matrix chosen(kAverages * signals, signals);
  for (const double penalty : kForecastPenalties) {
    const Matrix weights = forecast_weights(spread, signals, penalty);
    for (Index signal = 0; signal < signals; ++signal) {
      if (penalties[static_cast<size_t>(signal)] != penalty) continue;
      chosen.col(signal) = weights.col(signal);
    }
  }
  return affine(chosen.transpose(), spread.mean.tail(chosen.rows()), spread.mean.head(signals));
}

ColumnMap own_map(const Spread& spread, Index signals) {
  Matrix weights(signals, kAverages);
  Vector bias(signals);
  for (Index signal = 0; signal < signals; ++signal) {
    const auto own = Eigen::seqN(signals + signal, kAverages, signals);
    const Vector solved =
        ridge(spread.covariance(own, own), spread.covariance(own, signal), kOwnPenalty);
    weights.row(signal) = solved;
    bias(signal) = spread.mean(signal) - solved.dot(spread.mean(own));
  }
  return {floats(weights), floats(bias)};
}

/// PCA keeps the largest variances, and treats all other directions alike. Ascending.
Vector with_small_ones_pooled(Vector variances) {
  const double left = (1 - kPcaVarianceShare) * variances.sum();
  Index pooled = 1;
  while (pooled < variances.size() && variances.head(pooled + 1).sum() <= left) ++pooled;
  variances.head(pooled).setConstant(variances.head(pooled).mean());
  return variances;
}

LinearMaps maps_of(const Spread& spread, Index signals, LinearChoice choice,
                   const std::vector<double>& penalties) {
  const Eigen::SelfAdjointEigenSolver<Matrix> axes(
      Matrix(spread.covariance.topLeftCorner(signals, signals)));
  const auto whitening = [&](const Vector& variances) {
    const Vector gains = (variances.array() + kLeastVariance).rsqrt();
    const Matrix scaled_axes = axes.eigenvectors() * gains.asDiagonal();
    return affine(scaled_axes * axes.eigenvectors().transpose(), spread.mean.head(signals),
                  Vector::Zero(signals));
  };
  LinearMaps maps;
  if (choice.pca) maps.pca = whitening(with_small_ones_pooled(axes.eigenvalues()));
  if (!choice.forecasts) return maps;
  maps.mahalanobis = whitening(axes.eigenvalues());
  maps.forecast = forecast_map(spread, penalties);
  maps.own = own_map(spread, signals);
  return maps;
}

Spread spread_without(SampleSums all, const SampleSums& fold) {
  all.add(fold, -1);
  return Spread(all);
}

std::vector<double> best_penalties(const SampleSums& all, std::span<const SampleSums> folds,
                                   Index signals, StopRequest stop) {
  Matrix errors = Matrix::Zero(signals, kForecastPenalties.size());
  for (const SampleSums& fold : folds) {
    const Spread seen = spread_without(all, fold);
    Index column = 0;
    for (const double penalty : kForecastPenalties) {
      stop.throw_if_requested();
      errors.col(column++) += forecast_errors(forecast_weights(seen, signals, penalty), seen, fold);
    }
  }
  std::vector<double> penalties;
  for (Index signal = 0; signal < signals; ++signal) {
    Index best = 0;
    errors.row(signal).minCoeff(&best);
    penalties.push_back(kForecastPenalties.at(static_cast<size_t>(best)));
  }
  return penalties;
}

std::vector<double> later_error_ratios(std::span<const SampleSums> folds,
                                       const std::vector<double>& penalties) {
  const auto signals = std::ssize(penalties);
  SampleSums early = folds[0];
  early.add(folds[1], 1);
  const Spread seen(early);
  const std::vector<float> all = forecast_map(seen, penalties).weights;
  const std::vector<float> own = own_map(seen, signals).weights;
  Matrix own_weights = Matrix::Zero(kAverages * signals, signals);
  for (Index input = 0; input < own_weights.rows(); ++input) {
    own_weights(input, input % signals) = own[static_cast<size_t>(input)];
  }
  const Matrix all_weights =
      Eigen::Map<const Eigen::MatrixXf>(all.data(), signals, kAverages * signals)
          .transpose()
          .cast<double>();
  const double slack = kLeastVariance * folds.back().count;
  const Vector ratios = (forecast_errors(all_weights, seen, folds.back()).array() + slack) /
                        (forecast_errors(own_weights, seen, folds.back()).array() + slack);
  return {ratios.data(), ratios.data() + signals};
}

}  // namespace

LinearFit fit_linear(std::span<const float> rows, size_t signals, LinearChoice choice,
                     StopRequest stop) {
  LinearFit fit{.folds = std::vector<Fold>(kFolds)};
  const size_t skipped = MovingAverages::kWarmUpRows / 2;
  for (size_t i = 0; i < kFolds; ++i) {
    fit.folds[i].end_row = skipped + (rows.size() / signals - skipped) * (i + 1) / kFolds;
  }
  const auto width = static_cast<Index>(signals);
  const Index size = choice.forecasts ? (1 + kAverages) * width : width;
  const std::vector<SampleSums> sums = sums_by_fold(rows, signals, size, fit.folds, stop);
  SampleSums all(size);
  for (const SampleSums& fold : sums) all.add(fold, 1);

  const auto penalties =
      choice.forecasts ? best_penalties(all, sums, width, stop) : std::vector<double>();
  for (size_t i = 0; i < kFolds; ++i) {
    stop.throw_if_requested();
    fit.folds[i].maps = maps_of(spread_without(all, sums[i]), width, choice, penalties);
  }
  fit.maps = maps_of(Spread(all), width, choice, penalties);
  if (choice.forecasts) fit.later_error_ratios = later_error_ratios(sums, penalties);
  return fit;
}

}  // namespace mscred
