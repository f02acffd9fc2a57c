#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "data/time/timeline.h"
#include "models/masked_network.h"

namespace mscred {

/// Cuts a week into slots.
struct Week {
  std::size_t slots_per_day = 1;

  /// One slot for all times, if they have no dates.
  static Week for_steps(TimeKind kind, std::int64_t step);
  static std::int64_t day_of(std::int64_t time);
  /// From 0 on Monday.
  static std::size_t weekday_of(std::int64_t day);
  std::size_t slot_of(std::int64_t time) const;
};

/// What a signal usually reads at each time of the week, in standard deviations.
struct Profile {
  /// One for all times; or the slots of any day, of a weekday and a weekend, or of all seven days.
  std::vector<float> means;
  std::vector<float> spreads;  ///< likewise, but for two kinds of day at most

  bool is_timed() const { return means.size() > 1; }
  Estimate at(const Week& week, std::size_t weekday, std::size_t slot) const;
};

struct ProfileFit {
  static constexpr std::size_t kFolds = 5;

  Profile all;
  std::array<Profile, kFolds> held_out;  ///< Each has not seen the days of its fold.
};

/// When the rows of a history were taken.
struct RowTimes {
  Week week;
  std::vector<std::size_t> weekdays;  ///< of the days that have rows
  std::vector<std::uint32_t> cells;   ///< for each row, its day's place × slots + its slot

  RowTimes(const Timeline& times, const Week& slots);
  /// Folds hold whole days, if there are enough.
  std::size_t fold_of(std::size_t row) const;
};

/// The plainest profile that held-out days do not show to be worse than another.
ProfileFit fit_profile(std::span<const float> values, const RowTimes& times, float least_spread);

}  // namespace mscred
