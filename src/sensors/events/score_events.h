#pragma once

#include <optional>
#include <vector>

#include "sensors/events/event_tracker.h"

namespace mscred {

/// Events for a model that only scores whole rows. One event is open, and perhaps one inside it.
class ScoreEvents final : public EventTracker {
 public:
  explicit ScoreEvents(const Model& model);

  void add(const RowScore& score) override;
  std::vector<Event> open_events() const override;
  void finish() override;
  void drop(size_t start) override;
  void serialize(StateArchive& archive) override;

 private:
  void follow_signals(const RowScore& score);
  void assign_alarm(const RowScore& score, bool sudden);
  /// Between observed and expected, as scaled values; NaN without a reading.
  double distance_of(const RowScore& score, size_t signal) const;
  bool has_worsened(const RowScore& score, size_t signal) const;
  /// Whether the outer event has had no alarm for a while.
  bool paused() const { return idle_rows_ > quiet_rows_ + 1; }
  /// Whether, besides, the score is back to normal.
  bool subsided() const;
  void end(std::optional<OpenEvent>& event);

  std::optional<OpenEvent> outer_;
  std::optional<OpenEvent> inner_;
  size_t idle_rows_ = 0;   ///< since the outer event's last alarm
  size_t burst_rows_ = 0;  ///< from the end of its last pause to that alarm
  size_t calm_rows_ = 0;   ///< since the last sudden change
  double level_ = 0;       ///< the recent score, cut off at the threshold
  std::vector<SlowAverage> distances_;
};

}  // namespace mscred
