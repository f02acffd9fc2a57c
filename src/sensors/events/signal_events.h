#pragma once

#include <list>

#include "sensors/events/event_tracker.h"

namespace mscred {

/// Events for a model that judges each signal. An event owns the signals that it is about, and
/// lasts as long as any of them is wrong.
class SignalEvents final : public EventTracker {
 public:
  explicit SignalEvents(const Model& model);

  void add(const RowScore& score) override;
  std::vector<Event> open_events() const override;
  void finish() override;
  void drop(size_t start) override;
  void serialize(StateArchive& archive) override;

 private:
  struct Open {
    Open(const Model& model, size_t start, EventKind first_kind);
    Event close() const;
    /// Whether it shows only at times, as a loss of power does with the wind.
    bool comes_and_goes() const;

    OpenEvent event;
    EventKind kind;
    /// For each signal, the rows for which it stays the event's; 0 if it is not.
    std::vector<size_t> owned_rows;
    std::vector<SignalState> failures;
    std::vector<size_t> unusual_conditions;
    size_t news_row;       ///< when something last happened in it
    size_t held_rows = 0;  ///< in alarm without a change
    size_t rising_rows = 0;
    float peak_before_return = 0;  ///< when its alarm last came back; 0 if it never has
    bool alarms = false;           ///< on this row
  };

  void assign_failure(const RowScore& score, size_t signal);
  void assign_change(const RowScore& score);
  void assign_deviation(const RowScore& score, size_t signal);
  void record_alarm(const RowScore& score, Open& open, bool sudden);
  void end_unowned(const RowScore& score);

  Open* owner_of(size_t signal, bool of_sensor);
  /// The open event of which this signal's alarm is only a return, if there is one.
  Open* returning_in(const RowScore& score, size_t signal);
  /// The newest of its sort that has had news since that row.
  Open* with_news_since(size_t row, bool of_sensor);
  /// That of the last few rows, or else a new one. Null if another has begun on this row.
  Open* recent_or_new(size_t row, EventKind kind);
  void hand_over(size_t signal, Open& open);

  std::list<Open> open_;
  std::vector<size_t> rising_since_;  ///< the last row on which each signal's evidence was low
};

}  // namespace mscred
