#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mscred/kinds.h"
#include "sensors/signal_state.h"

namespace mscred {

std::string_view name_of(Severity severity);

std::string_view name_of(EventKind kind);

/// Of the most blamed signal's share. With less, an early flicker is more likely noise.
inline constexpr double kFairShare = 0.25;

struct Blame {
  std::size_t signal = 0;
  double share = 0;  ///< of all the blame, over the event's alarms
  /// In the signal's own unit, at the row where the two were farthest apart. `observed` is NaN
  /// if the signal had no reading.
  double observed = 0;
  double expected = 0;
  std::size_t moved = 0;  ///< the row at which it first stood out; or the event's last, if never
  SignalState failure = SignalState::normal;  ///< in a sensor event
};

/// Two signals whose product was not what a member expected.
struct BrokenPair {
  std::size_t first = 0;
  std::size_t second = 0;
  double residual = 0;  ///< as in `Explanation`
};

/// Alarms that belong together. Rows are counted from 0, and both ends are alarms. A long event may
/// have others inside it.
struct Event {
  std::size_t start = 0;
  std::size_t end = 0;
  std::size_t peak = 0;
  float peak_score = 0;
  Severity severity = Severity::low;
  EventKind kind = EventKind::sudden;
  std::vector<Blame> blame;       ///< the signals with the most, in order
  std::vector<BrokenPair> pairs;  ///< at the peak, the worst first
  /// The conditions that were outside their training range at its peak.
  std::vector<std::size_t> unusual_conditions;
  std::size_t rising_rows = 0;  ///< for which its evidence rose before it began

  /// The signals with a fair share of the blame.
  std::span<const Blame> suspects() const;
  /// The earliest of them to move; null if none is blamed.
  const Blame* first_mover() const;
  /// Who is blamed and why, in one plain sentence.
  std::string summary(const std::vector<std::string>& signal_names) const;
};

}  // namespace mscred
