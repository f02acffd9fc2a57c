#include "detect/evidence.h"

#include <algorithm>
#include <cmath>

namespace mscred {
namespace {

void compare_with_expected(std::span<const float> row, Opinion& opinion) {
  std::ranges::transform(row, opinion.expected, opinion.residuals.begin(), std::minus());
}

/// A signal is expected where its own residual would vanish.
void whiten(const AffineMap& map, std::span<const float> row, Opinion& opinion) {
  map.apply(row, opinion.residuals);
  for (size_t i = 0; i < row.size(); ++i) {
    opinion.expected[i] = row[i] - opinion.residuals[i] / map.diagonal(i);
  }
}

}  // namespace

Evidence::Evidence(const Model& model, std::shared_ptr<const Backend> backend)
    : model_(model),
      maps_(&model.linear),
      engine_(std::move(backend)),
      averages_(model.signals.size()) {
  const std::vector<float> zeros(model.signals.size());
  opinions_.fill({zeros, zeros});
  if (model.has(Member::autoencoder)) {
    autoencoder_.emplace(engine_, AutoencoderShape{zeros.size()}, model.autoencoder);
  }
}

void Evidence::load(std::span<const float> scaled) {
  rows_ = model_.scaler.standardised(scaled);
  if (autoencoder_) rebuilt_ = autoencoder_->rebuild(rows_);
  next_value_ = 0;
}

void Evidence::advance() {
  const size_t signals = model_.signals.size();
  const auto row = std::span(rows_).subspan(next_value_, signals);
  if (model_.has(Member::linear)) {
    maps_->forecast.apply(averages_.values(), opinion(Source::forecast).expected);
    compare_with_expected(row, opinion(Source::forecast));
    maps_->own.apply(averages_.values(), opinion(Source::own).expected);
    compare_with_expected(row, opinion(Source::own));
    whiten(maps_->mahalanobis, row, opinion(Source::mahalanobis));
  }
  if (model_.has(Member::pca)) whiten(maps_->pca, row, opinion(Source::pca));
  if (autoencoder_) {
    Opinion& rebuilt = opinion(Source::autoencoder);
    std::ranges::copy(std::span(rebuilt_).subspan(next_value_, signals), rebuilt.expected.begin());
    compare_with_expected(row, rebuilt);
  }
  // MSCRED rebuilds products, not values, so a signal's recent level stands in.
  std::ranges::copy(averages_.slowest(), opinion(Source::mscred).expected.begin());
  averages_.add(row);
  next_value_ += signals;
}

void Evidence::set_mscred(std::span<const float> contributions) {
  std::ranges::transform(contributions, opinion(Source::mscred).residuals.begin(),
                         [](float mean_square) { return std::sqrt(mean_square); });
}

}  // namespace mscred
