#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "data/time/timeline.h"

namespace mscred {

/// A reading may be this many rows later than usual before its signal counts as gone.
inline constexpr std::size_t kPatienceRows = 5;
/// No more rows than this are made of one outage, so that nights and stray dates cost little.
inline constexpr std::size_t kLongestOutageRows = 1000;
inline constexpr std::size_t kLongestHoldRows = 50'000;

/// Ends the unit of a running total.
inline constexpr std::string_view kPerStep = "per step";

/// Of a signal's readings, where a model has the unit of their rise.
inline std::string_view unit_of_readings(std::string_view unit) {
  if (unit.ends_with(kPerStep)) unit.remove_suffix(kPerStep.size());
  if (unit.ends_with(' ')) unit.remove_suffix(1);
  return unit;
}

/// Where a signal's readings lay in training, with a margin.
struct UsualRange {
  double low = 0;
  double high = 0;

  bool excludes(double value) const { return value < low || value > high; }
};

/// How readings become evenly spaced rows. Training settles it, and the model remembers it.
struct Alignment {
  TimeKind kind = TimeKind::row_number;  ///< of the times that `step` belongs to
  std::int64_t step = kTicksPerUnit;
  /// For each signal, the empty rows between two readings that are usual for it.
  std::vector<std::size_t> holds;
  std::vector<std::size_t> totals;    ///< the signals whose rise per step stands in for them
  std::vector<std::string> off_when;  ///< `Condition`s, any of which means that the machine is off
  std::size_t grace_rows = 0;         ///< after a start-up
  std::string timezone;
  std::vector<std::string> long_columns;  ///< as --long would give them
  /// For each column of quality codes, the one that marks a good reading.
  std::map<std::string, std::int64_t> good_codes;
  /// Set for the signals that are logged on change. One for each signal, or none.
  std::vector<std::optional<UsualRange>> on_change;

  bool is_on_change(std::size_t signal) const {
    return signal < on_change.size() && on_change[signal].has_value();
  }
  /// The rows that are usually empty once aligned. The value of a signal that is logged on change
  /// is in every row for as long as it is held.
  std::size_t hold(std::size_t signal) const {
    return signal < holds.size() && !is_on_change(signal) ? holds[signal] : 0;
  }
};

enum class RowState : std::uint8_t {
  running,
  outage,
  off,
  starting,  ///< in the grace time
  excluded,  ///< from training
};

}  // namespace mscred
