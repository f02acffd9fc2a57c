#pragma once

#include <utility>

#include <memory>
#include <vector>

#include "sensors/events/open_event.h"

namespace mscred {

/// Gathers a stream of scores into events. A fault that lasts, flickers or creeps is one event, and
/// something new that happens meanwhile is another. No two begin on the same row.
class EventTracker {
 public:
  /// The model must outlive it.
  static std::unique_ptr<EventTracker> of(const Model& model);
  virtual ~EventTracker() = default;
  EventTracker(const EventTracker&) = delete;
  EventTracker& operator=(const EventTracker&) = delete;

  /// Only rows with a score count, so that an outage ends no event.
  virtual void add(const RowScore& score) = 0;
  /// Those that have not ended, as they stand.
  virtual std::vector<Event> open_events() const = 0;
  /// Ends them.
  virtual void finish() = 0;
  /// Forgets the open event that began on this row. If its fault goes on, a new one begins.
  virtual void drop(size_t start) = 0;
  /// Once the ended ones are taken.
  virtual void serialize(StateArchive& archive) = 0;
  /// Those that have ended since the last call, in the order of their ending.
  std::vector<Event> take_ended() { return std::exchange(ended_, {}); }

 protected:
  explicit EventTracker(const Model& model);
  void follow_excursions(const RowScore& score);

  /// A signal's alarm may belong to its earlier event for this long. The start and the end of a
  /// fault are often all that stands out.
  static constexpr size_t kRelapseRows = 100;

  const Model& model_;
  size_t quiet_rows_;
  AlarmGate fresh_gate_;
  std::vector<Excursion> excursions_;
  std::vector<Event> ended_;
};

}  // namespace mscred
