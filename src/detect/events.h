#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "detect/scorer.h"

namespace mscred {

/// Whether the short, middle or long scale was the longest to fire.
enum class Severity : std::uint8_t { low, medium, high };

std::string_view name_of(Severity severity);

struct Blame {
  size_t signal = 0;
  double share = 0;  ///< of the score, over the event's alarms
};

/// Two signals whose product was not what the network expected.
struct BrokenPair {
  size_t first = 0;
  size_t second = 0;
  double residual = 0;  ///< as in `Explanation`
};

/// Alarms that lie close together. Rows are counted from 0, and both ends are alarms.
struct Event {
  size_t start = 0;
  size_t end = 0;
  size_t peak = 0;
  float peak_score = 0;
  Severity severity = Severity::low;
  std::vector<Blame> blame;       ///< the signals with the most, in order
  std::vector<BrokenPair> pairs;  ///< at the peak, the worst first
};

/// Merges a stream of scores into events.
class EventTracker {
 public:
  explicit EventTracker(const Model& model);

  /// Returns an event when this row shows that it is over.
  std::optional<Event> add(const RowScore& score);
  /// Ends the open event, if there is one.
  std::optional<Event> finish();

 private:
  size_t quiet_rows_;  ///< More than this many without an alarm end an event.
  std::optional<Event> open_;
  Severity severity_ = Severity::low;  ///< with the quiet rows since the last alarm
  std::vector<double> blame_;
};

}  // namespace mscred
