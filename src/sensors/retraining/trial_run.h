#pragma once

#include "sensors/events/event.h"
#include "sensors/scoring/scorer.h"

namespace mscred {

/// What a model makes of some past rows, to compare it with another.
class TrialRun {
 public:
  /// The model must outlive it.
  TrialRun(const Model& model, const Series& series, const std::shared_ptr<const Backend>& backend,
           StopRequest stop);

  using TimeTest = std::function<bool(std::int64_t)>;

  size_t scored_rows(const TimeTest& counts) const;
  /// With a name, only those in which that signal has a fair part.
  size_t alarm_rows(const TimeTest& counts, const std::optional<std::string>& signal = {}) const;
  /// By their starts.
  size_t events(const TimeTest& counts) const;
  /// Whether an event about the signal is still open at the last row.
  bool ends_with_event_about(const std::string& signal) const;

 private:
  struct Alarm {
    std::int64_t time = 0;
    std::vector<size_t> signals;
  };

  const Model& model_;
  std::vector<std::int64_t> scored_;
  std::vector<Alarm> alarms_;
  std::vector<std::int64_t> starts_;
  std::vector<Event> open_;
};

}  // namespace mscred
