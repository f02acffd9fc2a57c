#include "data/feed/feed_head.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <vector>

#include "data/feed/leap_filter.h"

namespace mscred {

FeedHead::FeedHead(std::optional<std::int64_t> head, std::span<const std::int64_t> stored)
    : head_(head) {
  insert(stored);
  trim();
}

std::optional<std::int64_t> FeedHead::newest() const {
  return times_.empty() ? head_ : std::max(head_, std::optional(times_.back()));
}

std::optional<std::int64_t> FeedHead::upper_bound() const {
  return may_lack_later_times_ ? std::numeric_limits<std::int64_t>::max() : newest();
}

double FeedHead::usual_gap() const {
  return head_ ? median_step({times_.begin(), std::ranges::upper_bound(times_, *head_)}) : 0;
}

double FeedHead::reach(Pace pace) const {
  // One wrong time among so few would pass for the pace.
  constexpr std::size_t kTimesThatShowAPace = 5;
  if (pace.step > 0 && times_.size() < kTimesThatShowAPace) return pace.reach;
  return std::max(pace.reach,
                  (pace.step > 0 ? kStepsThatAreNoLeap : kGapsThatAreNoLeap) * usual_gap());
}

void FeedHead::trust(std::int64_t time) {
  insert({&time, 1});
  head_ = time;
  trim();
}

void FeedHead::add(std::span<const std::int64_t> times, Pace pace, std::int64_t latest) {
  if (times.empty()) return;
  double longest = reach(pace);
  if (longest == 0) longest = kGapsThatAreNoLeap * median_step(times);
  insert(times);
  for (const std::int64_t time : times | std::views::reverse) {
    const Run run = longest > 0 ? run_at(std::ranges::lower_bound(times_, time), longest)
                                : Run{times_.begin(), std::prev(times_.end())};
    if (*run.last < head_) {
      if (time == *run.last && gives_way_to(run, longest, pace.step, latest)) head_ = time;
      break;
    }
    if (!is_confirmed(run, longest, pace.step)) continue;
    head_ = *run.last;
    break;
  }
  trim();
}

FeedHead::Run FeedHead::run_at(Place time, double reach) const {
  Run run{time, time};
  while (run.first != times_.begin() && ticks_between(*std::prev(run.first), *run.first) <= reach)
    --run.first;
  while (std::next(run.last) != times_.end() &&
         ticks_between(*run.last, *std::next(run.last)) <= reach)
    ++run.last;
  return run;
}

bool FeedHead::is_confirmed(Run run, double reach, double step) const {
  if (run.first == times_.begin() || *run.first <= head_) return true;
  const auto is_lone = [&](Run one) { return ticks_between(*one.first, *one.last) <= step / 2; };
  // Times that are all far apart are a slow feed.
  for (std::size_t lone = 1; is_lone(run); ++lone) {
    if (lone == kSamplesThatConfirm) return true;
    if (run.first == times_.begin()) return false;
    run = run_at(std::prev(run.first), reach);
    if (!is_lone(run)) return false;
  }
  return true;
}

bool FeedHead::gives_way_to(Run run, double reach, double step, std::int64_t latest) const {
  const auto after = std::next(run.last);
  if (after == times_.end() || ticks_between(*run.first, *run.last) <= step / 2) return false;
  // Only a clock that is right now shows that many times were not.
  if (*after > latest && *run.last <= latest && *run.last > latest - 2 * kMostAheadOfUtc)
    return true;
  if (*run.last < complete_from_ || ticks_between(*run.last, *after) <= kReachesOfALongLeap * reach)
    return false;
  std::ptrdiff_t steps = 0;
  std::int64_t counted = *run.last;
  for (auto time = after; time != times_.end() && *time <= head_; ++time) {
    if (ticks_between(counted, *time) <= step / 2) continue;
    counted = *time;
    ++steps;
  }
  return steps < kDoubtedTimes;
}

void FeedHead::insert(std::span<const std::int64_t> times) {
  times_.insert(times_.end(), times.begin(), times.end());
  if (!std::ranges::is_sorted(times_)) std::ranges::sort(times_);
  times_.erase(std::ranges::unique(times_).begin(), times_.end());
}

void FeedHead::trim() {
  if (!head_) return;
  auto first = std::ranges::upper_bound(times_, *head_);
  auto end = first;
  std::size_t kept = 0;
  for (; kept < kRecentTimes && first != times_.begin(); ++kept) --first;
  if (kept == kRecentTimes) complete_from_ = std::max(complete_from_, std::optional(*first));
  for (kept = 0; kept < kMostWaitingTimes && end != times_.end(); ++kept) ++end;
  may_lack_later_times_ = may_lack_later_times_ || kept == kMostWaitingTimes;
  times_ = std::vector(first, end);
}

}  // namespace mscred
