#include "detect/row_filler.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace mscred {
namespace {

// A stand-in may move this many times as fast as its signal does by itself.
constexpr float kFreedom = 3;
// Each row starts from the last one's result, so a few are enough.
constexpr int kSweeps = 3;

}  // namespace

RowFiller::RowFiller(const Model& model)
    : scaler_(model.scaler),
      whitening_(model.has(Member::linear) ? model.linear.mahalanobis : model.linear.pca),
      inertia_(model.signals.size(), 1),
      last_(model.scaler.mean) {
  const auto jump = std::ranges::find(model.statistics, "jump", &Statistic::name);
  if (jump == model.statistics.end()) return;
  std::ranges::transform(jump->deviation, inertia_.begin(),
                         [](float deviation) { return std::pow(kFreedom * deviation, -2.0F); });
}

std::span<const float> RowFiller::fill(std::span<const double> row, const Attendance& attendance) {
  for (size_t signal = 0; signal < row.size(); ++signal) {
    if (!std::isnan(row[signal])) last_[signal] = scaler_.apply(signal, row[signal]);
  }
  const bool can_follow = !whitening_.weights.empty() && 2 * attendance.late() <= row.size();
  if (attendance.late() > 0 && can_follow) follow_others(attendance);
  return last_;
}

// Gauss-Seidel on the row's whitened residuals, plus the cost of moving.
void RowFiller::follow_others(const Attendance& attendance) {
  const size_t signals = last_.size();
  std::vector<float> residuals(signals);
  std::vector<float> moves(signals);
  whitening_.apply(scaler_.standardised(last_), residuals);
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (size_t signal = 0; signal < signals; ++signal) {
      if (!attendance.is_late(signal)) continue;
      const auto effect = std::span(whitening_.weights).subspan(signal * signals, signals);
      const auto dot = [&](std::span<const float> other, float start) {
        return std::inner_product(effect.begin(), effect.end(), other.begin(), start);
      };
      const float move =
          -dot(residuals, inertia_[signal] * moves[signal]) / dot(effect, inertia_[signal]);
      for (size_t i = 0; i < signals; ++i) residuals[i] += move * effect[i];
      moves[signal] += move;
      last_[signal] += move * scaler_.deviation[signal];
    }
  }
}

}  // namespace mscred
