#include "sensors/events/signal_events.h"

#include <ranges>

namespace mscred {
namespace {

// Below this, a signal's evidence is no sign of anything.
constexpr float kLowEvidence = 0.5F;
// An event is lasting once evidence alone has held it for so many rows.
constexpr size_t kLastingRows = 30;
// A fault that comes and goes may hide for twice as long as it has shown, up to this. Its return is
// no news below so many times its peak.
constexpr size_t kSlowRelapseRows = 1000;
constexpr float kMuchWorse = 2;
// Beside a lasting fault, a change needs this much fresh blame, where a normal signal has about 1.
constexpr float kLeastNews = 6;
constexpr float kShareOfLeader = 0.25F;

size_t place_of_highest(std::span<const float> values) {
  return static_cast<size_t>(std::ranges::max_element(values) - values.begin());
}

}  // namespace

SignalEvents::Open::Open(const Model& model, size_t start, EventKind first_kind)
    : event(model, start),
      kind(first_kind),
      owned_rows(model.signals.size()),
      failures(model.signals.size()),
      news_row(start) {}

Event SignalEvents::Open::close() const {
  Event closed = event.close();
  closed.kind = kind;
  closed.rising_rows = rising_rows;
  closed.unusual_conditions = unusual_conditions;
  for (Blame& blame : closed.blame) blame.failure = failures[blame.signal];
  return closed;
}

bool SignalEvents::Open::comes_and_goes() const {
  return peak_before_return > 0 || rising_rows >= kLastingRows;
}

SignalEvents::SignalEvents(const Model& model)
    : EventTracker(model), rising_since_(model.signals.size()) {}

void SignalEvents::add(const RowScore& score) {
  if (score.status != Status::ok) return;
  follow_excursions(score);
  const bool sudden = fresh_gate_.add(score.fresh_score) && score.alarm;
  if (score.alarm) {
    for (size_t signal = 0; signal < score.states.size(); ++signal) {
      if (is_sensor_fault(score.states[signal])) assign_failure(score, signal);
    }
    if (sudden) assign_change(score);
    for (size_t signal = 0; signal < score.states.size(); ++signal) {
      if (is_deviating(score.states[signal])) assign_deviation(score, signal);
    }
    if (open_.empty()) assign_change(score);
    // An alarm that is fading belongs to the event that had the last one.
    if (std::ranges::none_of(open_, &Open::alarms))
      std::ranges::max_element(open_, {}, [](const Open& open) {
        return open.event.end();
      })->alarms = true;
  }
  for (Open& open : open_) {
    if (std::exchange(open.alarms, false)) record_alarm(score, open, sudden);
  }
  end_unowned(score);
}

void SignalEvents::assign_failure(const RowScore& score, size_t signal) {
  Open* open = owner_of(signal, true);
  if (open == nullptr) open = recent_or_new(score.row, EventKind::sensor);
  if (open == nullptr) return;
  hand_over(signal, *open);
  if (open->failures[signal] == SignalState::normal) open->failures[signal] = score.states[signal];
}

void SignalEvents::assign_change(const RowScore& score) {
  const size_t leader = place_of_highest(score.fresh_contributions);
  if (Open* const known = returning_in(score, leader)) return hand_over(leader, *known);
  for (const bool of_sensor : {true, false}) {
    Open* const owner = owner_of(leader, of_sensor);
    if (owner == nullptr) continue;
    // A forecast is as surprised by a fault's end as by its start.
    const bool is_aftermath =
        score.row <= owner->event.end() + kRelapseRows && owner->event.is_about(leader) &&
        (score.score < owner->event.peak_score() || owner->event.is_undone(leader, score));
    if (of_sensor || score.states[leader] != SignalState::normal || is_aftermath) {
      hand_over(leader, *owner);
      return;
    }
  }
  // A faulty signal upsets its neighbours' forecasts, but not their own.
  if (score.fresh_contributions[leader] < kLeastNews &&
      std::ranges::any_of(score.states, is_deviating))
    return;
  if (Open* const open = recent_or_new(score.row, EventKind::sudden)) {
    const float least = std::max(kLeastNews, kShareOfLeader * score.fresh_contributions[leader]);
    for (size_t signal = 0; signal < score.states.size(); ++signal) {
      // An older event gives up a signal that has a part in this change.
      const bool joins =
          is_deviating(score.states[signal]) && score.fresh_contributions[signal] > least;
      if (signal == leader || joins) hand_over(signal, *open);
    }
    open->news_row = score.row;
  }
}

void SignalEvents::assign_deviation(const RowScore& score, size_t signal) {
  Open* open = owner_of(signal, false);
  const bool is_news = open == nullptr;
  if (Open* const known = returning_in(score, signal)) {
    open = known;
  } else if (score.states[signal] == SignalState::jumped) {
    open = recent_or_new(score.row, EventKind::sudden);
    if (open != nullptr) open->news_row = score.row;
  } else if (open == nullptr) {
    // One fault takes some signals past their tolerance sooner than others.
    open = with_news_since(rising_since_[signal], false);
    if (open == nullptr) open = recent_or_new(score.row, EventKind::lasting);
  }
  if (open == nullptr) return;
  hand_over(signal, *open);
  if (is_news && open->event.start() == score.row && rising_since_[signal] > 0)
    open->rising_rows = std::max(open->rising_rows, score.row - rising_since_[signal]);
}

void SignalEvents::record_alarm(const RowScore& score, Open& open, bool sudden) {
  const bool of_sensor = open.kind == EventKind::sensor;
  std::vector<float> blame(score.contributions.size());
  for (size_t signal = 0; signal < blame.size(); ++signal) {
    if (open.owned_rows[signal] > 0) {
      blame[signal] = score.contributions[signal];
    } else if (!of_sensor && owner_of(signal, false) == nullptr) {
      blame[signal] = score.fresh_contributions[signal];
    }
  }
  // Another event's peak is not this one's.
  const Open* leading =
      owner_of(place_of_highest(sudden ? score.fresh_contributions : score.contributions), false);
  if (leading == nullptr && sudden) leading = with_news_since(score.row, false);
  const bool leads = leading == nullptr || leading == &open || open.event.peak_score() == 0;
  if (leads && score.score > open.event.peak_score()) {
    open.unusual_conditions = model_.conditions;
    std::erase_if(open.unusual_conditions, [&](size_t signal) {
      return !model_.is_beyond_training(signal, score.observed[signal]);
    });
  }
  if (open.kind == EventKind::lasting && open.held_rows > 0 &&
      score.row > open.event.end() + (open.comes_and_goes() ? 1 : kLastingRows))
    open.peak_before_return = open.event.peak_score();
  open.event.add_alarm(score, blame, excursions_, leads);
  if (!sudden && ++open.held_rows >= kLastingRows && !of_sensor) open.kind = EventKind::lasting;
}

void SignalEvents::end_unowned(const RowScore& score) {
  // A score that hovers keeps the last event open too.
  const bool hovers = !score.alarm && score.score > model_.tail.raised_level(model_.threshold());
  for (size_t signal = 0; signal < rising_since_.size(); ++signal) {
    const bool is_low = score.evidence[signal] < kLowEvidence;
    if (is_low) rising_since_[signal] = score.row;
    for (Open& open : open_) {
      // Evidence that hovers keeps its event open, or a drift would raise one at every flicker.
      size_t& rows = open.owned_rows[signal];
      if (rows > 0 && (is_low || open.kind == EventKind::sensor)) --rows;
      if (rows > 0 && hovers && &open == &open_.back() && open.kind != EventKind::sensor)
        rows = std::max(rows, kRelapseRows);
    }
  }
  std::erase_if(open_, [&](const Open& open) {
    const bool over = std::ranges::max(open.owned_rows) == 0;
    if (over) ended_.push_back(open.close());
    return over;
  });
}

SignalEvents::Open* SignalEvents::owner_of(size_t signal, bool of_sensor) {
  const auto found = std::ranges::find_if(open_, [&](const Open& open) {
    return (open.kind == EventKind::sensor) == of_sensor && open.owned_rows[signal] > 0;
  });
  return found == open_.end() ? nullptr : &*found;
}

SignalEvents::Open* SignalEvents::returning_in(const RowScore& score, size_t signal) {
  const auto found = std::ranges::find_if(open_, [&](const Open& open) {
    // A leap is news in a fault that has never let up. Nor may it creep in by raising the peak.
    const bool is_quiet = score.row > open.event.end() + 1;
    const float known = is_quiet ? open.event.peak_score() : open.peak_before_return;
    return open.kind == EventKind::lasting && open.comes_and_goes() &&
           (open.owned_rows[signal] > 0 || open.event.is_about(signal)) &&
           score.score < kMuchWorse * known;
  });
  return found == open_.end() ? nullptr : &*found;
}

SignalEvents::Open* SignalEvents::with_news_since(size_t row, bool of_sensor) {
  Open* newest = nullptr;
  for (Open& open : open_) {
    if ((open.kind == EventKind::sensor) == of_sensor && open.news_row >= row) newest = &open;
  }
  return newest;
}

SignalEvents::Open* SignalEvents::recent_or_new(size_t row, EventKind kind) {
  if (Open* const recent =
          with_news_since(row - std::min(row, quiet_rows_), kind == EventKind::sensor))
    return recent;
  if (!open_.empty() && open_.back().event.start() == row) return nullptr;
  Open& open = open_.emplace_back(model_, row, kind);
  open.alarms = true;
  return &open;
}

void SignalEvents::hand_over(size_t signal, Open& open) {
  const bool of_sensor = open.kind == EventKind::sensor;
  if (Open* const owner = owner_of(signal, of_sensor)) owner->owned_rows[signal] = 0;
  open.owned_rows[signal] =
      std::clamp(open.comes_and_goes() ? 2 * open.held_rows : 0, kRelapseRows, kSlowRelapseRows);
  open.alarms = true;
}

std::vector<Event> SignalEvents::open_events() const {
  std::vector<Event> events;
  events.reserve(open_.size());
  for (const Open& open : open_) events.push_back(open.close());
  return events;
}

void SignalEvents::finish() {
  std::ranges::move(open_events(), std::back_inserter(ended_));
  open_.clear();
}

void SignalEvents::drop(size_t start) {
  std::erase_if(open_, [&](const Open& open) { return open.event.start() == start; });
}

void SignalEvents::serialize(StateArchive& archive) {
  size_t count = open_.size();
  archive.keep("tracker.events", count);
  if (count > 2 * model_.signals.size()) StateArchive::misfit("tracker.events");
  open_.resize(count, Open(model_, 0, EventKind::sudden));
  for (Open& open : open_) {
    open.event.serialize(archive);
    archive.keep("event.kind", open.kind);
    archive.keep("event.owned_rows", open.owned_rows);
    archive.keep("event.failures", open.failures);
    archive.keep_list("event.unusual_conditions", open.unusual_conditions);
    archive.keep("event.news_row", open.news_row);
    archive.keep("event.held_rows", open.held_rows);
    if (!archive.predates("event.rising_rows")) archive.keep("event.rising_rows", open.rising_rows);
    if (!archive.predates("event.peak_before_return"))
      archive.keep("event.peak_before_return", open.peak_before_return);
    const auto is_condition = [&](size_t signal) { return model_.is_condition(signal); };
    if (open.kind > EventKind::sensor ||
        !std::ranges::all_of(open.unusual_conditions, is_condition))
      StateArchive::misfit("event.kind");
  }
  fresh_gate_.serialize(archive);
  archive.keep("tracker.rising_since", rising_since_);
  for (Excursion& excursion : excursions_) excursion.serialize(archive);
}

}  // namespace mscred
