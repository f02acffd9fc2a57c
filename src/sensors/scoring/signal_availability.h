#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/state_archive.h"
#include "data/align/alignment.h"

namespace mscred {

/// As wide as a float, so that one vector loop can take both.
enum class Presence : std::int32_t {  // NOLINT(performance-enum-size)
  judged,  ///< It has a reading, or holds one for no longer than is usual for it.
  paused,  ///< It is a few rows late, or just back from that: its part of the score stands.
  absent,  ///< It is gone, or not long back: it has no part in the score.
};

/// Follows which signals have a recent reading.
class SignalAvailability {
 public:
  /// The alignment must outlive it.
  SignalAvailability(const Alignment& alignment, std::size_t signals);

  /// Takes a row, with NaN for no reading. Returns whether it can be scored: the machine is
  /// running, and no more than half of the signals are gone.
  bool add(std::span<const double> row, RowState state);
  void serialize(StateArchive& archive);

  std::span<const Presence> presence() const { return presence_; }
  bool is_late(std::size_t signal) const { return late_rows(signal) > 0; }
  bool is_gone(std::size_t signal) const { return late_rows(signal) > kPatienceRows; }
  std::size_t late() const { return late_; }
  std::size_t gone() const { return gone_; }

 private:
  struct Record {
    std::size_t empty_rows = 2 * kLongestHoldRows;
    std::size_t steady_rows = 0;  ///< since it was last late
    std::size_t settling_rows = 0;
    Presence settling = Presence::judged;
  };

  std::size_t late_rows(std::size_t signal) const;
  Presence follow(std::size_t signal, bool has_reading);

  const Alignment& alignment_;
  std::vector<Record> records_;
  std::vector<Presence> presence_;
  std::size_t late_ = 0;
  std::size_t gone_ = 0;
  bool was_scorable_ = false;
};

}  // namespace mscred
