#include "detect/explainer.h"

#include <algorithm>
#include <cmath>

#include "detect/mscred_calibration.h"
#include "detect/row_filler.h"

namespace mscred {
namespace {

constexpr size_t kPairs = 3;
constexpr double kBrokenDeviations = 3;

}  // namespace

Explainer::Explainer(const Model& model, const Series& series,
                     std::shared_ptr<const Backend> backend)
    : model_(model),
      engine_(std::move(backend)),
      stream_(engine_, model.shape(), model.mscred.weights, model.settings.gap) {
  Attendance attendance(model.alignment, series.signals());
  RowFiller filler(model);
  scaled_.reserve(series.values.size());
  for (size_t row = 0; row < series.rows(); ++row) {
    attendance.add(series.slice(row, 1), series.state(row));
    const auto filled = filler.fill(series.slice(row, 1), attendance);
    if (!is_blank(series.slice(row, 1))) std::ranges::copy(filled, std::back_inserter(scaled_));
    ends_.push_back(scaled_.size());
  }
}

Explanation Explainer::explain(size_t row) {
  const MscredShape shape = model_.shape();
  stream_.reset();
  stream_.push(std::span(scaled_).first(ends_[row]).last(shape.span() * shape.signals),
               [](std::span<const size_t> /*ends*/) {});
  Explanation result{.observed = observed_frames(engine_, stream_.network()),
                     .rebuilt = engine_.download<float>(stream_.network().rebuilt())};
  const MscredMember& usual = model_.mscred;
  for (size_t cell = 0; cell < result.observed.size(); ++cell) {
    result.residual.push_back((result.observed[cell] - result.rebuilt[cell] - usual.mean[cell]) /
                              usual.deviation[cell]);
  }
  return result;
}

std::vector<BrokenPair> Explainer::broken_pairs(const Event& event) {
  const std::vector<float> residual = explain(event.peak).residual;
  const std::span<const Blame> suspects = event.suspects();
  const auto suspected = [&](size_t signal) {
    return std::ranges::find(suspects, signal, &Blame::signal) != suspects.end();
  };
  const size_t signals = model_.signals.size();
  const double count_above = model_.mscred.count_above;
  const double least = count_above > 0 ? std::sqrt(count_above) : kBrokenDeviations;
  std::vector<BrokenPair> pairs;
  for (size_t i = 0; i < signals; ++i) {
    for (size_t j = i + 1; j < signals; ++j) {
      // The observed matrix is symmetric, but the rebuilt one is only nearly so.
      const double both =
          (residual[(i * signals + j) * kScales] + residual[(j * signals + i) * kScales]) / 2;
      if (std::abs(both) > least && (suspected(i) || suspected(j))) pairs.push_back({i, j, both});
    }
  }
  std::vector<BrokenPair> worst(std::min(pairs.size(), kPairs));
  std::ranges::partial_sort_copy(pairs, worst, [](const BrokenPair& a, const BrokenPair& b) {
    return std::abs(a.residual) > std::abs(b.residual);
  });
  return worst;
}

}  // namespace mscred
