#include "sensors/retraining/trial_run.h"

#include "core/lists.h"
#include "sensors/events/event_tracker.h"

namespace mscred {

TrialRun::TrialRun(const Model& model, const Series& series,
                   const std::shared_ptr<const Backend>& backend, StopRequest stop)
    : model_(model) {
  const auto tracker = EventTracker::of(model);
  const Scorer::Sink note = [&](const RowScore& score) {
    tracker->add(score);
    if (score.status == Status::ok) scored_.push_back(series.times.tick(score.row));
    if (!score.alarm) return;
    Alarm& alarm = alarms_.emplace_back(scored_.back());
    const double fair = kFairShare * std::ranges::max(score.contributions);
    for (size_t signal = 0; signal < score.contributions.size(); ++signal) {
      if (score.contributions[signal] >= fair ||
          (!score.states.empty() && score.states[signal] != SignalState::normal))
        alarm.signals.push_back(signal);
    }
  };
  Scorer scorer(model, {backend});
  const size_t block_rows = rows_per_block(model.signals.size());
  for (size_t row = 0; row < series.rows(); row += block_rows) {
    stop.throw_if_requested();
    scorer.push(series, row, std::min(block_rows, series.rows() - row), note);
  }
  open_ = tracker->open_events();
  tracker->finish();
  for (const Event& event : tracker->take_ended())
    starts_.push_back(series.times.tick(event.start));
}

size_t TrialRun::scored_rows(const TimeTest& counts) const {
  return static_cast<size_t>(std::ranges::count_if(scored_, counts));
}

size_t TrialRun::alarm_rows(const TimeTest& counts,
                            const std::optional<std::string>& signal) const {
  const size_t place = signal ? place_in(model_.signals, *signal) : 0;
  return static_cast<size_t>(std::ranges::count_if(alarms_, [&](const Alarm& alarm) {
    return counts(alarm.time) && (!signal || is_listed(alarm.signals, place));
  }));
}

size_t TrialRun::events(const TimeTest& counts) const {
  return static_cast<size_t>(std::ranges::count_if(starts_, counts));
}

bool TrialRun::ends_with_event_about(const std::string& signal) const {
  const size_t place = place_in(model_.signals, signal);
  return std::ranges::any_of(open_, [&](const Event& event) {
    return std::ranges::count(event.suspects(), place, &Blame::signal) > 0;
  });
}

}  // namespace mscred
