#include "models/context_fit.h"

#include "models/sample_sums.h"

namespace mscred {
namespace {

using namespace least_squares;  // NOLINT(google-build-using-namespace)

constexpr size_t kContextFolds = ContextMaps::kFolds;

struct Candidate {
  double penalty = 0;  ///< as a share of a signal's variance
  bool with_averages = false;
};

// From the plainest. A later one must gain this much, in the mean logarithm of its squared errors.
constexpr std::array<Candidate, 9> kCandidates{{{1e9, false},
                                                {1, false},
                                                {0.1, false},
                                                {0.01, false},
                                                {1e-3, false},
                                                {1, true},
                                                {0.1, true},
                                                {0.01, true},
                                                {1e-3, true}}};
constexpr double kLeastGain = 0.05;
// Of what a relation gains next to the rows that it was fitted on, the share that must be left far
// from them; and the same for all relations together.
constexpr double kLeastKept = 0.3;
constexpr double kLeastKeptOfAll = 0.6;
// Where they fail that, a relation must gain this much more.
constexpr double kChanceHandicap = 2;
constexpr double kLeastError = 1e-4;

/// Folds as bits. After each fold in turn, two trials fit one end of the history and try the other,
/// and two more try the middle.
struct Trial {
  unsigned fitted = 0;
  size_t tried = 0;
};
constexpr std::array<Trial, kContextFolds + 4> kTrials{{{0b11110, 0},
                                                        {0b11101, 1},
                                                        {0b11011, 2},
                                                        {0b10111, 3},
                                                        {0b01111, 4},
                                                        {0b11000, 0},
                                                        {0b00011, 4},
                                                        {0b11000, 2},
                                                        {0b00011, 2}}};

std::vector<SampleSums> sums_of_folds(const ContextSamples& samples) {
  const auto width = static_cast<Index>(samples.width());
  std::vector<SampleSums> folds(kContextFolds, SampleSums(width));
  for (size_t fold = 0; fold < kContextFolds; ++fold) {
    const size_t first = samples.count() * fold / kContextFolds;
    const auto count = static_cast<Index>(samples.count() * (fold + 1) / kContextFolds - first);
    folds[fold].add(
        Eigen::Map<const Eigen::MatrixXf>(samples.row(first).data(), width, count).cast<double>());
  }
  return folds;
}

Spread spread_of(std::span<const SampleSums> folds, unsigned chosen) {
  SampleSums sums(folds[0].total.size());
  for (size_t fold = 0; fold < folds.size(); ++fold) {
    if ((chosen >> fold & 1U) != 0) sums.add(folds[fold], 1);
  }
  return Spread(sums);
}

/// [features, columns]. One inverse serves all signals: with P the precision, a signal's own
/// features B follow from the rest as -inverse(P[B, B]) P[B, rest].
Matrix weights_of(const Spread& spread, std::span<const size_t> owners, Candidate candidate) {
  const auto columns = std::ssize(owners);
  const Index used = candidate.with_averages ? spread.mean.size() : columns;
  Matrix covariance = spread.covariance.topLeftCorner(used, used);
  covariance.diagonal().array() += candidate.penalty;
  const Matrix precision = covariance.llt().solve(Matrix::Identity(used, used));
  Matrix weights = Matrix::Zero(spread.mean.size(), columns);
  for (Index column = 0; column < columns; ++column) {
    std::vector<Index> own{column};
    for (Index feature = 0; feature < used; ++feature) {
      if (feature != column &&
          owners[static_cast<size_t>(feature % columns)] == owners[static_cast<size_t>(column)])
        own.push_back(feature);
    }
    const Vector first = Matrix(precision(own, own)).llt().solve(Vector::Unit(std::ssize(own), 0));
    weights.col(column).head(used) = -Matrix(precision(Eigen::indexing::all, own)) * first;
    for (const Index feature : own) weights(feature, column) = 0;
  }
  return weights;
}

Vector log_errors(Matrix weights, const Spread& seen, const Spread& unseen) {
  weights.diagonal().array() -= 1;
  const Vector shift = unseen.mean - seen.mean;
  const Matrix about_seen_mean = unseen.covariance + shift * shift.transpose();
  const Vector errors = (about_seen_mean * weights).cwiseProduct(weights).colwise().sum();
  return (errors.array().max(0) + kLeastError).log();
}

AffineMap map_of(const Spread& spread, std::span<const size_t> owners,
                 std::span<const size_t> choices) {
  Matrix chosen(spread.mean.size(), std::ssize(owners));
  for (size_t candidate = 0; candidate < kCandidates.size(); ++candidate) {
    if (std::ranges::count(choices, candidate) == 0) continue;
    const Matrix weights = weights_of(spread, owners, kCandidates.at(candidate));
    for (Index column = 0; column < chosen.cols(); ++column) {
      if (choices[static_cast<size_t>(column)] == candidate)
        chosen.col(column) = weights.col(column);
    }
  }
  return affine(chosen.transpose(), spread.mean, spread.mean.head(chosen.cols()));
}

/// The mean logarithm of a column's squared errors, less that without any relation.
struct RelativeErrors {
  double near = 0;    ///< on a fold between those that were fitted
  double far = 0;     ///< on the other end of the history
  double middle = 0;  ///< of the same fits
};

/// [columns][candidates]
std::vector<std::vector<RelativeErrors>> try_candidates(std::span<const SampleSums> folds,
                                                        std::span<const Spread> seen,
                                                        std::span<const size_t> owners,
                                                        StopRequest stop) {
  std::vector<std::vector<RelativeErrors>> result(owners.size());
  Matrix errors(std::ssize(owners), kTrials.size());
  Matrix without;
  for (const Candidate& candidate : kCandidates) {
    stop.throw_if_requested();
    for (size_t i = 0; i < kTrials.size(); ++i) {
      errors.col(static_cast<Index>(i)) = log_errors(weights_of(seen[i], owners, candidate),
                                                     seen[i], Spread(folds[kTrials.at(i).tried]));
    }
    if (without.size() == 0) without = errors;
    for (Index column = 0; auto& of_column : result) {
      const Vector own = errors.row(column) - without.row(column);
      of_column.push_back({own.head(kContextFolds).mean(), own.segment(kContextFolds, 2).mean(),
                           own.tail(2).mean()});
      ++column;
    }
  }
  return result;
}

/// Slow waves of like periods explain each other for a while.
bool are_by_chance(std::span<const std::vector<RelativeErrors>> errors) {
  double gained = 0;
  double kept = 0;
  for (const auto& of_column : errors) {
    gained -= std::ranges::min(of_column, {}, &RelativeErrors::near).near;
    kept -= std::ranges::min(of_column, {}, &RelativeErrors::far).far;
  }
  return kept < kLeastKeptOfAll * gained;
}

}  // namespace

ContextMaps fit_context_maps(const ContextSamples& samples, StopRequest stop) {
  const std::vector<SampleSums> folds = sums_of_folds(samples);
  std::vector<Spread> seen;
  seen.reserve(kTrials.size());
  for (const Trial& trial : kTrials) seen.push_back(spread_of(folds, trial.fitted));
  const auto errors = try_candidates(folds, seen, samples.owners, stop);

  ContextMaps maps{.fading = std::vector<float>(errors.size(), 1),
                   .is_by_chance = are_by_chance(errors)};
  std::vector<size_t> choices(errors.size());
  for (size_t column = 0; column < errors.size(); ++column) {
    double best = 0;
    for (size_t candidate = 1; candidate < kCandidates.size(); ++candidate) {
      const auto [near, far, middle] = errors[column][candidate];
      const double error = (near + far) / 2 + (maps.is_by_chance ? kChanceHandicap : 0);
      if (error > best - kLeastGain || far > kLeastKept * near) continue;
      best = error;
      choices[column] = candidate;
      maps.fading[column] = static_cast<float>(std::exp(std::max(0.0, far - middle) / 2));
    }
  }
  for (size_t fold = 0; fold < kContextFolds; ++fold)
    maps.held_out.at(fold) = map_of(seen[fold], samples.owners, choices);
  maps.all = map_of(spread_of(folds, ~0U), samples.owners, choices);
  return maps;
}

}  // namespace mscred
