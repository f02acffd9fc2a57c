#include "sensors/events/event_tracker.h"

#include "sensors/events/score_events.h"
#include "sensors/events/signal_events.h"

namespace mscred {

std::unique_ptr<EventTracker> EventTracker::of(const Model& model) {
  if (model.needs.judges_signals) return std::make_unique<SignalEvents>(model);
  return std::make_unique<ScoreEvents>(model);
}

EventTracker::EventTracker(const Model& model)
    : model_(model),
      quiet_rows_(model.conventions.quiet_rows),
      fresh_gate_(model.alarm),
      excursions_(model.signals.size()) {}

void EventTracker::follow_excursions(const RowScore& score) {
  // Noise contributes this much about once in a thousand rows.
  constexpr float kOutstandingBlame = 8;
  const float outstanding = model_.is_fused() ? kOutstandingBlame : 0;
  for (size_t signal = 0; signal < excursions_.size(); ++signal) {
    Excursion& excursion = excursions_[signal];
    const bool stands_out = score.fresh_contributions[signal] > outstanding ||
                            (!score.states.empty() && score.states[signal] != SignalState::normal);
    if (!excursion.since || !stands_out) {
      excursion = {.since = stands_out ? std::optional(score.row) : std::nullopt};
    }
    excursion.consider(score.observed[signal], score.expected[signal]);
  }
}

}  // namespace mscred
