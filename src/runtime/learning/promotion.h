#pragma once

// The tests that a candidate must pass to replace the version in use.

#include "runtime/learning/lessons.h"
#include "runtime/storage/database.h"

namespace mscred::runtime {

struct PromotionTrial {
  Database& database;
  const TrainingOrder& order;  ///< Its source has a model.
  const Lessons& lessons;
  const Series& normal;                   ///< the rows that are known to be normal, up to the last
  const std::vector<TimeSpan>& doubtful;  ///< They raised no incident, but look like faults.
  const Model& candidate;
  std::int64_t warm_from = kEarliest;  ///< as in `Period`
  bool has_lost_signals = false;
  std::shared_ptr<const Backend> backend;
  StopRequest stop;
};

struct Promotion {
  bool is_earned = false;
  std::string reason;  ///< for the user, either way
};

Promotion try_candidate(const PromotionTrial& trial);

}  // namespace mscred::runtime
