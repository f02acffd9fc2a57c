#include "sensors/scoring/signal_availability.h"

#include <algorithm>
#include <cmath>

#include "models/moving_averages.h"

namespace mscred {
namespace {

// A signal that is late more often than this is judged whenever it comes, or it never would be.
constexpr std::size_t kSteadyRows = 10;

}  // namespace

SignalAvailability::SignalAvailability(const Alignment& alignment, std::size_t signals)
    : alignment_(alignment), records_(signals), presence_(signals) {}

std::size_t SignalAvailability::late_rows(std::size_t signal) const {
  const std::size_t empty = records_[signal].empty_rows;
  return empty - std::min(empty, alignment_.hold(signal));
}

bool SignalAvailability::add(std::span<const double> row, RowState state) {
  late_ = gone_ = 0;
  for (std::size_t signal = 0; signal < row.size(); ++signal) {
    // Nearly all are so, and need no closer look.
    if (Record& record = records_[signal];
        record.empty_rows == 0 && record.settling_rows == 0 && !std::isnan(row[signal])) {
      ++record.steady_rows;
      presence_[signal] = Presence::judged;
      continue;
    }
    presence_[signal] = follow(signal, !std::isnan(row[signal]));
    late_ += is_late(signal) ? 1 : 0;
    gone_ += is_gone(signal) ? 1 : 0;
  }
  was_scorable_ = state == RowState::running && 2 * gone_ <= row.size();
  return was_scorable_;
}

Presence SignalAvailability::follow(std::size_t signal, bool has_reading) {
  Record& record = records_[signal];
  // A forecast needs time to forget what stood in for the readings. A warm-up gives it that anyway.
  if (has_reading && is_late(signal)) {
    if (is_gone(signal)) {
      record.settling = Presence::absent;
      record.settling_rows = std::min(2 * late_rows(signal), MovingAverages::kWarmUpRows);
    } else if (record.steady_rows >= kSteadyRows && record.settling_rows == 0) {
      record.settling = Presence::paused;
      record.settling_rows = late_rows(signal) + 1;
    }
    record.steady_rows = 0;
  }
  if (!was_scorable_) record.settling_rows = 0;
  record.empty_rows = has_reading ? 0 : record.empty_rows + 1;
  if (is_late(signal)) return is_gone(signal) ? Presence::absent : Presence::paused;
  ++record.steady_rows;
  if (record.settling_rows == 0) return Presence::judged;
  --record.settling_rows;
  return record.settling;
}

void SignalAvailability::serialize(StateArchive& archive) {
  for (Record& record : records_) {
    archive.keep("attendance.empty_rows", record.empty_rows);
    archive.keep("attendance.steady_rows", record.steady_rows);
    archive.keep("attendance.settling_rows", record.settling_rows);
    archive.keep("attendance.settling", record.settling);
  }
  archive.keep("attendance.scorable", was_scorable_);
}

}  // namespace mscred
