#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace mscred {

/// The newest time of a feed that can be trusted, for a store that keeps every reading. A lone time
/// that leaps ahead waits for a neighbour, and a few of them give way to a feed that goes on before
/// them.
class FeedHead {
 public:
  /// It needs so many times up to the head to go on after a restart, and those beyond it.
  static constexpr std::size_t kRecentTimes = 64;
  static constexpr std::size_t kMostWaitingTimes = 1000;

  /// What a model expects of the feed; both are 0 without one.
  struct Pace {
    double step = 0;
    double reach = 0;  ///< the longest time between two readings that is no leap
  };

  FeedHead() = default;
  FeedHead(std::optional<std::int64_t> head, std::span<const std::int64_t> stored);

  /// `times` are those of one batch's new readings, in order. No clock shows a time after `latest`.
  void add(std::span<const std::int64_t> times, Pace pace, std::int64_t latest);
  /// For row numbers, which cannot be wrong.
  void trust(std::int64_t time);

  std::optional<std::int64_t> head() const { return head_; }
  std::optional<std::int64_t> newest() const;
  /// No stored time is later.
  std::optional<std::int64_t> upper_bound() const;
  /// The median time between the recent ones; 0 if there are none.
  double usual_gap() const;
  double reach(Pace pace) const;

 private:
  using Place = std::vector<std::int64_t>::const_iterator;

  /// Times with no leap between them.
  struct Run {
    Place first;
    Place last;
  };

  Run run_at(Place time, double reach) const;
  bool is_confirmed(Run run, double reach, double step) const;
  bool gives_way_to(Run run, double reach, double step, std::int64_t latest) const;
  void insert(std::span<const std::int64_t> times);
  void trim();

  std::vector<std::int64_t> times_;  ///< ascending
  std::optional<std::int64_t> head_;
  /// Earlier times may be missing from `times_`.
  std::optional<std::int64_t> complete_from_;
  bool may_lack_later_times_ = false;
};

}  // namespace mscred
