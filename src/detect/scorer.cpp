#include "detect/scorer.h"

#include <numeric>

namespace mscred {
namespace {

// More blank rows in a row than this are an outage, which nothing may bridge.
constexpr size_t kBridgedRows = 2;

}  // namespace

std::string_view name_of(Status status) {
  constexpr std::array<std::string_view, 3> kNames{"ok", "warming_up", "no_data"};
  return kNames.at(static_cast<size_t>(status));
}

Scorer::Scorer(const Model& model, const std::shared_ptr<const Backend>& backend, size_t stride)
    : model_(model),
      stride_(stride == 0 ? model.stride : stride),
      warm_up_rows_(model.settings.warm_up_rows()),
      filler_(model.scaler),
      evidence_(model, backend),
      fusion_(model),
      gate_(model.alarm) {
  if (model.has(Member::mscred)) windows_.emplace(model, backend, stride_);
}

void Scorer::push(std::span<const double> rows, const Sink& sink) {
  const size_t signals = model_.signals.size();
  size_t stretch_start = 0;
  scaled_.clear();
  for (size_t at = 0; at < rows.size(); at += signals) {
    const auto values = rows.subspan(at, signals);
    blank_rows_ = is_blank(values) ? blank_rows_ + 1 : 0;
    if (blank_rows_ <= kBridgedRows && filler_.append(values, scaled_) == 0) continue;
    score_stretch(rows.subspan(stretch_start, at - stretch_start), sink);
    if (rows_since_restart_ > 0) restart();
    sink({.row = next_row_++, .status = Status::no_data});
    stretch_start = at + signals;
  }
  score_stretch(rows.subspan(stretch_start), sink);
}

void Scorer::restart() {
  rows_since_restart_ = 0;
  if (windows_) windows_->restart();
  evidence_.restart();
  fusion_.restart();
  gate_ = AlarmGate(model_.alarm);
}

void Scorer::score_stretch(std::span<const double> rows, const Sink& sink) {
  if (rows.empty()) return;
  const size_t signals = model_.signals.size();
  const size_t end = rows_since_restart_ + rows.size() / signals;
  const auto report_until = [&](size_t row) {
    for (; rows_since_restart_ < row; ++rows_since_restart_) {
      sink(score_row(rows.first(signals)));
      rows = rows.subspan(signals);
    }
  };
  evidence_.load(scaled_);
  if (windows_) {
    windows_->push(scaled_, [&](const WindowScore& window) {
      report_until(window.end);
      adopt(window);
    });
  }
  report_until(end);
  scaled_.clear();
}

void Scorer::adopt(const WindowScore& window) {
  evidence_.set_mscred(window.contributions);
  if (model_.counts()) counts_.assign(window.contributions.begin(), window.contributions.end());
  for (size_t scale = 0; scale < kScales; ++scale) {
    fired_[scale] = window.scales[scale] > model_.mscred.thresholds[scale];
  }
}

RowScore Scorer::score_row(std::span<const double> values) {
  const size_t row = next_row_++;
  evidence_.advance();
  const bool warm = rows_since_restart_ >= warm_up_rows_;
  if (warm) fusion_.add(evidence_);
  if (warm && (rows_since_restart_ - warm_up_rows_) % stride_ == 0) {
    fusion_.judge(evidence_, verdict_);
    observed_.assign(values.begin(), values.end());
    if (model_.counts()) {
      verdict_.contributions = verdict_.fresh_contributions = counts_;
      verdict_.score = std::accumulate(counts_.begin(), counts_.end(), 0.0F);
    }
  }
  if (is_blank(values)) return {.row = row, .status = Status::no_data};
  if (!warm) return {.row = row, .status = Status::warming_up};
  return {.row = row,
          .status = Status::ok,
          .alarm = gate_.add(verdict_.score),
          .score = verdict_.score,
          .fresh_score = verdict_.fresh_score,
          .fired = fired_,
          .members = verdict_.members,
          .contributions = verdict_.contributions,
          .fresh_contributions = verdict_.fresh_contributions,
          .observed = observed_,
          .expected = verdict_.expected};
}

}  // namespace mscred
