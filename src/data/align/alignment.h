#pragma once

#include <cstddef>
#include <cstdint>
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

  std::size_t hold(std::size_t signal) const { return signal < holds.size() ? holds[signal] : 0; }
};

enum class RowState : std::uint8_t {
  running,
  outage,
  off,
  starting,  ///< in the grace time
  excluded,  ///< from training
};

}  // namespace mscred
