#include "sensors/retraining/regression.h"

#include <numeric>
#include <ranges>

#include "core/lists.h"
#include "models/ridge.h"

namespace mscred {
namespace {

constexpr size_t kMostExplainers = 24;
constexpr size_t kMostRegressedRows = 10'000;
constexpr size_t kRegressionKnots = 9;
// A curved one is fitted again without the worst rows, twice.
constexpr double kFittedShare = 0.9;
constexpr int kRefits = 2;
// Of a signal's variance.
constexpr double kRelatedVariance = 0.5;

}  // namespace

RowList rows_with_values(const Series& series, size_t signal, std::span<const size_t> rows) {
  RowList kept;
  std::ranges::copy_if(rows, std::back_inserter(kept),
                       [&](size_t row) { return !std::isnan(series.at(row, signal)); });
  return kept;
}

Moments moments_of(const Series& series, size_t signal, std::span<const size_t> rows) {
  Moments moments;
  for (const size_t row : rows) {
    if (!std::isnan(series.at(row, signal))) moments.add(series.at(row, signal));
  }
  return moments;
}

Regression::Regression(const Series& series, size_t signal, const RowList& all, Form form,
                       std::span<const size_t> left_out)
    : series_(series), signal_(signal) {
  // A thousand signals each look at all the others.
  constexpr size_t kMostComparedRows = 500;
  const auto spread = [&](size_t most) {
    RowList rows;
    for (size_t i = 0; i < all.size(); i += 1 + all.size() / most) rows.push_back(all[i]);
    return rows;
  };
  const RowList compared = spread(kMostComparedRows);
  for (size_t other = 0; other < series.signals(); ++other)
    moments_.push_back(moments_of(series, other, compared));
  std::vector<std::pair<double, size_t>> closest;
  for (size_t other = 0; other < series.signals(); ++other) {
    if (other == signal || is_listed(left_out, other)) continue;
    double product = 0;
    for (const size_t row : compared) product += standard(row, other) * standard(row, signal);
    closest.emplace_back(-std::abs(product), other);
  }
  std::ranges::sort(closest);
  for (const auto& [product, other] : closest | std::views::take(kMostExplainers))
    explainers_.push_back(other);
  const RowList rows = spread(kMostRegressedRows);
  if (form == Form::curved && !explainers_.empty()) {
    const auto values = mapped(rows, [&](size_t row) { return standard(row, explainers_[0]); });
    for (size_t knot = 1; knot <= kRegressionKnots; ++knot)
      knots_.push_back(quantile(values, static_cast<double>(knot) / (kRegressionKnots + 1)));
  }
  fit(rows);
  for (int refit = 0; form == Form::curved && refit < kRefits; ++refit) {
    const auto size_of = [&](size_t row) { return std::abs(error(row)); };
    const double largest = quantile(mapped(rows, size_of), kFittedShare);
    RowList kept = rows;
    std::erase_if(kept, [&](size_t row) { return size_of(row) > largest; });
    fit(kept);
  }
}

double Regression::standard(size_t row, size_t signal) const {
  const Moments& own = moments_[signal];
  const double value = (series_.at(row, signal) - own.mean()) / own.deviation();
  return std::isfinite(value) ? value : 0;
}

void Regression::append_features(size_t row, std::vector<double>& features) const {
  features.push_back(1);
  for (const size_t other : explainers_) features.push_back(standard(row, other));
  for (const double knot : knots_)
    features.push_back(std::max(0.0, standard(row, explainers_[0]) - knot));
}

void Regression::fit(const RowList& rows) {
  std::vector<double> table;
  for (const size_t row : rows) {
    append_features(row, table);
    table.push_back(standard(row, signal_));
  }
  weights_ = fit_ridge(table, 1 + explainers_.size() + knots_.size());
}

double Regression::expected(size_t row) const {
  std::vector<double> features;
  features.reserve(weights_.size());
  append_features(row, features);
  return moments_[signal_].mean() +
         moments_[signal_].deviation() *
             std::inner_product(features.begin(), features.end(), weights_.begin(), 0.0);
}

Moments Regression::errors(std::span<const size_t> rows) const {
  Moments moments;
  for (const size_t row : rows) moments.add(error(row));
  return moments;
}

bool Regression::explains(std::span<const size_t> rows) const {
  return errors(rows).deviation() <
         std::sqrt(1 - kRelatedVariance) * moments_of(series_, signal_, rows).deviation();
}

}  // namespace mscred
