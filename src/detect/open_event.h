#pragma once

#include <optional>
#include <span>
#include <vector>

#include "detect/event.h"
#include "detect/scorer.h"

namespace mscred {

/// What a signal has been doing: since when it has stood out, and its oddest reading.
struct Excursion {
  std::optional<size_t> since;
  double observed = 0;
  double expected = 0;

  /// Keeps the reading if it is odder. A missing one never is.
  void consider(double other_observed, double other_expected);
};

/// An event that is still gathering alarms.
class OpenEvent {
 public:
  /// The model must outlive it.
  OpenEvent(const Model& model, size_t start);

  /// `blame` and `excursions` have an item for each signal.
  void add_alarm(const RowScore& score, std::span<const float> blame,
                 std::span<const Excursion> excursions);
  /// MSCRED's longer scales may fire between two alarms.
  void note_scales(const RowScore& score);

  size_t start() const { return event_.start; }
  size_t last_alarm() const { return event_.end; }
  /// Whether the signal is one of those that this event is mainly about.
  bool is_about(size_t signal) const;
  Event close() const;

 private:
  const Model* model_;
  Event event_;
  Severity longest_scale_ = Severity::low;  ///< with the rows since the last alarm
  std::vector<double> blame_;
  std::vector<Excursion> excursions_;
};

}  // namespace mscred
