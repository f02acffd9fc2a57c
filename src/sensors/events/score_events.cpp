#include "sensors/events/score_events.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace mscred {
namespace {

constexpr double kLevelRows = 60;
// An event that has subsided also comes back within twice its last burst of alarms, up to this.
constexpr size_t kLongestRelapseRows = 1000;
// A relapse this many times as high as what came before is an event of its own.
constexpr float kHighestRelapse = 3;
constexpr double kWorsening = 1.5;

}  // namespace

ScoreEvents::ScoreEvents(const Model& model)
    : EventTracker(model), distances_(model.signals.size()) {}

void ScoreEvents::add(const RowScore& score) {
  if (score.status != Status::ok) return;
  ++idle_rows_;
  ++calm_rows_;
  level_ += (std::min<double>(score.score, model_.threshold()) - level_) / kLevelRows;
  if (calm_rows_ > quiet_rows_) end(inner_);
  if (outer_ && !inner_ && subsided() &&
      idle_rows_ > std::clamp(2 * burst_rows_, kRelapseRows, kLongestRelapseRows)) {
    end(outer_);
  }

  follow_signals(score);
  const bool sudden = fresh_gate_.add(score.fresh_score);
  if (outer_) outer_->note_severity(score);
  if (score.alarm) assign_alarm(score, sudden);
  if (sudden) calm_rows_ = 0;
}

void ScoreEvents::follow_signals(const RowScore& score) {
  follow_excursions(score);
  for (size_t signal = 0; signal < distances_.size(); ++signal) {
    if (const double distance = distance_of(score, signal); std::isfinite(distance)) {
      distances_[signal].add(static_cast<float>(distance));
    }
  }
}

double ScoreEvents::distance_of(const RowScore& score, size_t signal) const {
  if (std::isnan(score.observed[signal])) return score.observed[signal];
  return std::abs(model_.scaler.apply(signal, score.observed[signal]) -
                  model_.scaler.apply(signal, score.expected[signal]));
}

bool ScoreEvents::has_worsened(const RowScore& score, size_t signal) const {
  return distance_of(score, signal) > kWorsening * distances_[signal].level() &&
         !(outer_ && outer_->is_undone(signal, score));
}

void ScoreEvents::assign_alarm(const RowScore& score, bool sudden) {
  if (outer_ && !inner_) {
    const auto blame = sudden ? score.fresh_contributions : score.contributions;
    const auto leader = static_cast<size_t>(std::ranges::max_element(blame) - blame.begin());
    const bool other_cause = !outer_->is_about(leader);
    const bool news = sudden && calm_rows_ > quiet_rows_;
    if (paused()) {
      const bool dwarfs = score.score > kHighestRelapse * outer_->peak_score();
      if (dwarfs || (other_cause && (news || subsided()))) end(outer_);
    } else if (news && (other_cause || has_worsened(score, leader))) {
      inner_.emplace(model_, score.row);
    }
  }
  if (!outer_) {
    outer_.emplace(model_, score.row);
    calm_rows_ = 0;
  }
  // An event inside another blames what is fresh.
  if (inner_ && sudden) {
    inner_->add_alarm(score, score.fresh_contributions, excursions_);
  } else {
    outer_->add_alarm(score, score.contributions, excursions_);
  }
  burst_rows_ = paused() ? 1 : burst_rows_ + idle_rows_;
  idle_rows_ = 0;
}

// A score that hovers keeps an event open, or else slow drift would raise one at every flicker.
bool ScoreEvents::subsided() const {
  return paused() && level_ <= model_.tail.raised_level(model_.threshold());
}

void ScoreEvents::end(std::optional<OpenEvent>& event) {
  if (event) ended_.push_back(event->close());
  event.reset();
}

void ScoreEvents::finish() {
  end(inner_);
  end(outer_);
}

void ScoreEvents::drop(size_t start) {
  if (inner_ && inner_->start() == start) inner_.reset();
  if (outer_ && outer_->start() == start) outer_ = std::exchange(inner_, std::nullopt);
}

std::vector<Event> ScoreEvents::open_events() const {
  std::vector<Event> events;
  if (outer_) events.push_back(outer_->close());
  if (inner_) events.push_back(inner_->close());
  return events;
}

void ScoreEvents::serialize(StateArchive& archive) {
  for (std::optional<OpenEvent>* slot : {&outer_, &inner_}) {
    OpenEvent* event = archive.keep_presence("tracker.open", *slot, model_, size_t{0});
    if (event != nullptr) event->serialize(archive);
  }
  fresh_gate_.serialize(archive);
  archive.keep("tracker.idle_rows", idle_rows_);
  archive.keep("tracker.burst_rows", burst_rows_);
  archive.keep("tracker.calm_rows", calm_rows_);
  archive.keep("tracker.level", level_);
  for (Excursion& excursion : excursions_) excursion.serialize(archive);
  for (SlowAverage& distance : distances_) distance.serialize(archive);
}

}  // namespace mscred
