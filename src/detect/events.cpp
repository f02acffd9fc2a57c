#include "detect/events.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace mscred {
namespace {

constexpr size_t kBlamedSignals = 5;

std::vector<Blame> rank(const std::vector<double>& totals) {
  const double sum = std::accumulate(totals.begin(), totals.end(), 0.0);
  std::vector<Blame> ranked;
  for (size_t signal = 0; signal < totals.size(); ++signal) {
    if (totals[signal] > 0) ranked.push_back({signal, totals[signal] / sum});
  }
  std::ranges::sort(ranked, {},
                    [](const Blame& blame) { return std::pair(-blame.share, blame.signal); });
  ranked.resize(std::min(ranked.size(), kBlamedSignals));
  return ranked;
}

}  // namespace

std::string_view name_of(Severity severity) {
  constexpr std::array<std::string_view, kScales> kNames{"low", "medium", "high"};
  return kNames.at(static_cast<size_t>(severity));
}

EventTracker::EventTracker(const Model& model)
    : quiet_rows_(model.settings.windows.back()), blame_(model.signals.size()) {}

std::optional<Event> EventTracker::add(const RowScore& score) {
  if (score.alarm && !open_) {
    open_ = Event{.start = score.row, .peak = score.row, .peak_score = score.score()};
    severity_ = Severity::low;
    std::ranges::fill(blame_, 0);
  }
  if (!open_) return std::nullopt;
  for (size_t scale = 0; scale < kScales; ++scale) {
    if (score.fired[scale]) severity_ = std::max(severity_, static_cast<Severity>(scale));
  }
  if (!score.alarm) return score.row - open_->end > quiet_rows_ ? finish() : std::nullopt;

  open_->end = score.row;
  open_->severity = severity_;
  if (score.score() > open_->peak_score) {
    open_->peak = score.row;
    open_->peak_score = score.score();
  }
  for (size_t signal = 0; signal < blame_.size(); ++signal) {
    blame_[signal] += score.contributions[signal];
  }
  return std::nullopt;
}

std::optional<Event> EventTracker::finish() {
  if (open_) open_->blame = rank(blame_);
  return std::exchange(open_, std::nullopt);
}

}  // namespace mscred
