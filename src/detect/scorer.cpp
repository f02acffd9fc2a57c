#include "detect/scorer.h"

namespace mscred {
namespace {

// More blank rows in a row than this are an outage, which no window may bridge.
constexpr size_t kBridgedRows = 2;

}  // namespace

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
      sink(result_for(rows.subspan((standing_.row - first_row) * signals, signals)));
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

RowScore Scorer::result_for(std::span<const double> values) {
  blank_rows_ = is_blank(values) ? blank_rows_ + 1 : 0;
  if (blank_rows_ > kBridgedRows) {
    warm_from_ = standing_.row + model_.shape().span();
    standing_ = {.row = standing_.row};
  }
  if (blank_rows_ == 0 && standing_.row >= dropped_) return standing_;
  return {.row = standing_.row, .status = Status::no_data};
}

void Scorer::adopt(const WindowScore& window) {
  if (standing_.row < warm_from_) return;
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
