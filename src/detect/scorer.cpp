#include "detect/scorer.h"

#include <algorithm>
#include <cmath>

namespace mscred {

std::string_view name_of(Status status) {
  constexpr std::array<std::string_view, 3> kNames{"ok", "warming_up", "no_data"};
  return kNames.at(static_cast<size_t>(status));
}

Scorer::Scorer(const Model& model, std::shared_ptr<const Backend> backend, size_t stride)
    : model_(model),
      windows_(model, std::move(backend), stride == 0 ? model.calibration.stride : stride),
      filler_(model.scaler) {}

void Scorer::push(std::span<const double> rows, const Sink& sink) {
  const size_t signals = model_.signals.size();
  const size_t first_row = standing_.row;
  const auto report_until = [&](size_t end_row) {
    for (; standing_.row < end_row; ++standing_.row) {
      const auto values = rows.subspan((standing_.row - first_row) * signals, signals);
      const bool absent = standing_.row < dropped_ ||
                          std::ranges::all_of(values, [](double x) { return std::isnan(x); });
      sink(absent ? RowScore{.row = standing_.row, .status = Status::no_data} : standing_);
    }
  };

  scaled_.clear();
  dropped_ += filler_.append(rows, scaled_);
  windows_.push(scaled_, [&](const WindowScore& window) {
    report_until(dropped_ + window.end);
    adopt(window);
  });
  report_until(first_row + rows.size() / signals);
}

void Scorer::adopt(const WindowScore& window) {
  contributions_.assign(window.contributions.begin(), window.contributions.end());
  standing_.contributions = contributions_;
  standing_.status = Status::ok;
  standing_.scales = window.scales;
  for (size_t scale = 0; scale < kScales; ++scale) {
    standing_.fired[scale] = window.scales[scale] > model_.calibration.thresholds[scale];
  }
  standing_.alarm = standing_.fired.front();
}

}  // namespace mscred
