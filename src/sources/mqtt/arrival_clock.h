#pragma once

#include <functional>
#include <set>

#include "data/time/timeline.h"
#include "sources/source.h"

namespace mscred::sources {

/// Dates the readings that bring no time, for one connection. A machine's signals that are
/// published in one burst share a time, and so make one row; no two readings of a signal do, so
/// none is lost. What the broker has kept goes on from the stream's last row at its usual pace, or
/// a fault in it would be averaged away.
class ArrivalClock {
 public:
  using PaceOf = std::function<std::optional<StreamPace>(const std::string& stream)>;

  ArrivalClock(PaceOf pace_of, std::int64_t now);

  std::int64_t time_of(const std::string& stream, const std::string& signal, std::int64_t now);

 private:
  struct Burst {
    std::int64_t arrived = 0;
    std::int64_t time = 0;
    std::int64_t backlog_gap = 0;  ///< 0 once the stream has caught up
    std::set<std::string> signals;
  };

  Burst& burst_of(const std::string& stream);

  PaceOf pace_of_;
  std::int64_t connected_;
  std::int64_t swept_;
  std::map<std::string, Burst> bursts_;
};

}  // namespace mscred::sources
