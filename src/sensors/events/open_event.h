#pragma once

#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "sensors/events/event.h"
#include "sensors/scoring/scorer.h"

namespace mscred {

/// What a signal has been doing: since when it has stood out, and its oddest reading.
struct Excursion {
  std::optional<size_t> since;
  double observed = std::numeric_limits<double>::quiet_NaN();
  double expected = 0;

  /// Keeps the reading if it is `times` as odd. A missing one never is.
  void consider(double other_observed, double other_expected, double times = 1);
  void serialize(StateArchive& archive);
};

/// An event that is still gathering alarms.
class OpenEvent {
 public:
  /// The model must outlive it.
  OpenEvent(const Model& model, size_t start);

  /// `blame` and `excursions` have one for each signal.
  void add_alarm(const RowScore& score, std::span<const float> blame,
                 std::span<const Excursion> excursions, bool may_peak = true);
  /// A member's severity may rise between two alarms.
  void note_severity(const RowScore& score);

  size_t start() const { return event_.start; }
  size_t end() const { return event_.end; }
  float peak_score() const { return event_.peak_score; }
  /// Whether the signal is one of those that this event is mainly about.
  bool is_about(size_t signal) const;
  /// Whether the signal now merely moves back from where this event took it.
  bool is_undone(size_t signal, const RowScore& score) const;
  /// As it stands so far.
  Event close() const;
  void serialize(StateArchive& archive);

 private:
  const Model* model_;
  Event event_;
  Severity member_severity_ = Severity::low;  ///< with the rows since the last alarm
  std::vector<double> blame_;
  std::vector<Excursion> excursions_;
};

}  // namespace mscred
