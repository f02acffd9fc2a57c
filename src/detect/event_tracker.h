#pragma once

#include <optional>
#include <vector>

#include "detect/open_event.h"

namespace mscred {

/// Gathers a stream of scores into events. A fault that lasts, flickers or creeps is one event, and
/// something new that happens meanwhile is another, inside it.
class EventTracker {
 public:
  /// The model must outlive it.
  explicit EventTracker(const Model& model);

  void add(const RowScore& score);
  /// Ends the open events.
  void finish();
  /// Those that have ended since the last call, in the order of their ending.
  std::vector<Event> take_ended();

 private:
  void follow_signals(const RowScore& score);
  void assign_alarm(const RowScore& score, bool sudden);
  /// Whether the outer event has had no alarm for a while.
  bool paused(size_t row) const;
  /// Whether, besides, the score is back to normal.
  bool subsided(size_t row) const;
  void end(std::optional<OpenEvent>& event);

  const Model& model_;
  size_t quiet_rows_;
  std::optional<OpenEvent> outer_;
  std::optional<OpenEvent> inner_;
  std::vector<Event> ended_;
  AlarmGate fresh_gate_;
  size_t unsettled_until_ = 0;  ///< Before this row, the last sudden change may still be going on.
  double level_ = 0;            ///< the recent score, as a share of the threshold up to 1
  std::vector<float> lasting_blame_;
  std::vector<float> fresh_blame_;
  std::vector<Excursion> excursions_;
};

}  // namespace mscred
