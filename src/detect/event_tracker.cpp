#include "detect/event_tracker.h"

#include <algorithm>
#include <utility>

namespace mscred {
namespace {

// A score that hovers at this share of the threshold keeps an event open, or else slow drift would
// raise one at every flicker.
constexpr double kHoveringLevel = 0.65;
constexpr double kLevelRows = 60;
// An event that has subsided comes back with an alarm about the same signal, if that is this soon,
// or within twice its length. The start and the end of a fault are often all that stands out.
constexpr size_t kRelapseRows = 100;
constexpr size_t kLongestRelapseRows = 1000;
// Noise contributes this much about once in a thousand rows.
constexpr float kOutstandingBlame = 8;

}  // namespace

EventTracker::EventTracker(const Model& model)
    : model_(model),
      quiet_rows_(model.settings.members.only(Member::mscred) ? model.settings.windows.back()
                                                              : kQuietRows),
      fresh_gate_(model.alarm),
      lasting_blame_(model.signals.size()),
      fresh_blame_(model.signals.size()),
      excursions_(model.signals.size()) {}

void EventTracker::add(const RowScore& score) {
  const bool scored = score.status == Status::ok;
  const double share = score.alarm ? 1 : score.score / std::max(model_.threshold(), 1e-30);
  level_ += (std::min(share, 1.0) - level_) / kLevelRows;
  if (score.row >= unsettled_until_) end(inner_);
  if (outer_ && !inner_ && subsided(score.row)) {
    const size_t length = outer_->last_alarm() - outer_->start();
    const size_t patience = std::clamp(2 * length, kRelapseRows, kLongestRelapseRows);
    if (score.row - outer_->last_alarm() > patience) end(outer_);
  }
  if (!scored) return;

  follow_signals(score);
  const bool sudden = fresh_gate_.add(score.fresh_score);
  if (outer_) outer_->note_scales(score);
  if (score.alarm) assign_alarm(score, sudden);
  if (sudden) unsettled_until_ = score.row + quiet_rows_ + 1;
}

void EventTracker::follow_signals(const RowScore& score) {
  split_off_lasting(score.contributions, lasting_blame_, fresh_blame_);
  const float outstanding = model_.counts() ? 0 : kOutstandingBlame;
  for (size_t signal = 0; signal < excursions_.size(); ++signal) {
    Excursion& excursion = excursions_[signal];
    if (!excursion.since || fresh_blame_[signal] <= outstanding) {
      excursion = {.observed = score.expected[signal], .expected = score.expected[signal]};
      if (fresh_blame_[signal] > outstanding) excursion.since = score.row;
    }
    excursion.consider(score.observed[signal], score.expected[signal]);
  }
}

void EventTracker::assign_alarm(const RowScore& score, bool sudden) {
  const auto leader =
      static_cast<size_t>(std::ranges::max_element(fresh_blame_) - fresh_blame_.begin());
  const bool other_cause = outer_ && !inner_ && !outer_->is_about(leader);
  const bool something_new = other_cause && sudden && score.row >= unsettled_until_;
  if (other_cause && (subsided(score.row) || (something_new && paused(score.row)))) {
    end(outer_);
  } else if (something_new) {
    inner_.emplace(model_, score.row);
  }
  if (!outer_) {
    outer_.emplace(model_, score.row);
    unsettled_until_ = score.row + quiet_rows_ + 1;
  }
  if (inner_ && sudden) {
    inner_->add_alarm(score, fresh_blame_, excursions_);
  } else {
    outer_->add_alarm(score, score.contributions, excursions_);
  }
}

bool EventTracker::paused(size_t row) const {
  return outer_ && row - outer_->last_alarm() > quiet_rows_ + 1;
}

bool EventTracker::subsided(size_t row) const {
  return paused(row) && level_ < kHoveringLevel;
}

void EventTracker::end(std::optional<OpenEvent>& event) {
  if (event) ended_.push_back(event->close());
  event.reset();
}

void EventTracker::finish() {
  end(inner_);
  end(outer_);
}

std::vector<Event> EventTracker::take_ended() {
  return std::exchange(ended_, {});
}

}  // namespace mscred
