#include "sensors/events/open_event.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace mscred {
namespace {

constexpr size_t kBlamedSignals = 5;
// Without evidence to go by, an event this long is a lasting one.
constexpr size_t kLongEventRows = 100;
// A main signal has this much of the most blamed one's share, and more than an even one.
constexpr double kMainShare = 0.4;
// A forecast is as surprised by a fault's end as by its start, but the end is no odd reading.
constexpr double kOdderThanOnset = 2;

Severity severity_of(double peak, double threshold) {
  constexpr double kMediumThresholds = 2;
  constexpr double kHighThresholds = 5;
  if (peak >= kHighThresholds * threshold) return Severity::high;
  return peak >= kMediumThresholds * threshold ? Severity::medium : Severity::low;
}

}  // namespace

void Excursion::consider(double other_observed, double other_expected, double times) {
  if (std::isnan(observed) ||
      std::abs(other_observed - other_expected) > times * std::abs(observed - expected)) {
    observed = other_observed;
    expected = other_expected;
  }
}

void Excursion::serialize(StateArchive& archive) {
  archive.keep("excursion.since", since);
  archive.keep("excursion.observed", observed);
  archive.keep("excursion.expected", expected);
}

OpenEvent::OpenEvent(const Model& model, size_t start)
    : model_(&model),
      event_{.start = start, .end = start, .peak = start},
      blame_(model.signals.size()),
      excursions_(blame_.size()) {}

void OpenEvent::note_severity(const RowScore& score) {
  member_severity_ = std::max(member_severity_, score.severity);
}

void OpenEvent::add_alarm(const RowScore& score, std::span<const float> blame,
                          std::span<const Excursion> excursions, bool may_peak) {
  note_severity(score);
  event_.end = score.row;
  event_.severity = member_severity_;
  if (may_peak && score.score > event_.peak_score) {
    event_.peak = score.row;
    event_.peak_score = score.score;
  }
  for (size_t signal = 0; signal < blame_.size(); ++signal) {
    blame_[signal] += blame[signal];
    Excursion& own = excursions_[signal];
    const Excursion& now = excursions[signal];
    if (!own.since) own.since = now.since;
    own.consider(now.observed, now.expected, now.since == own.since ? 1 : kOdderThanOnset);
  }
}

bool OpenEvent::is_about(size_t signal) const {
  const double most = std::ranges::max(blame_);
  const double even =
      std::accumulate(blame_.begin(), blame_.end(), 0.0) / static_cast<double>(blame_.size());
  return blame_[signal] >= std::clamp(even, kMainShare * most, most);
}

bool OpenEvent::is_undone(size_t signal, const RowScore& score) const {
  const Excursion& onset = excursions_[signal];
  const double share =
      (score.expected[signal] - score.observed[signal]) / (onset.observed - onset.expected);
  return share > 0 && share < kOdderThanOnset;
}

Event OpenEvent::close() const {
  Event event = event_;
  event.kind = event.end - event.start < kLongEventRows ? EventKind::sudden : EventKind::lasting;
  if (!model_->conventions.rates_severity) {
    event.severity = severity_of(event.peak_score, model_->threshold());
  }
  const double total = std::accumulate(blame_.begin(), blame_.end(), 0.0);
  for (size_t signal = 0; signal < blame_.size(); ++signal) {
    if (blame_[signal] <= 0) continue;
    const Excursion& excursion = excursions_[signal];
    event.blame.push_back({.signal = signal,
                           .share = blame_[signal] / total,
                           .observed = excursion.observed,
                           .expected = excursion.expected,
                           .moved = excursion.since.value_or(event.end)});
  }
  std::ranges::sort(event.blame, {},
                    [](const Blame& blame) { return std::pair(-blame.share, blame.signal); });
  event.blame.resize(std::min(event.blame.size(), kBlamedSignals));
  return event;
}

void OpenEvent::serialize(StateArchive& archive) {
  archive.keep("event.start", event_.start);
  archive.keep("event.end", event_.end);
  archive.keep("event.peak", event_.peak);
  archive.keep("event.peak_score", event_.peak_score);
  archive.keep("event.severity", event_.severity);
  archive.keep("event.longest_scale", member_severity_);
  archive.keep("event.blame", blame_);
  for (Excursion& excursion : excursions_) excursion.serialize(archive);
}

}  // namespace mscred
