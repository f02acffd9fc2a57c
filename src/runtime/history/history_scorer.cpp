#include "runtime/history/history_scorer.h"

#include "core/lists.h"
#include "runtime/log.h"
#include "sensors/scoring/detection.h"
#include "store/sample_chunk.h"
#include "store/state_file.h"

namespace mscred::runtime {
namespace {

// A checkpoint costs as much as scoring some hundred rows.
constexpr size_t kRowsBetweenCheckpoints = 128;
constexpr size_t kWarmedAtOnce = 4096;

void note_event(StreamEvent event, Scored& scored) {
  const auto known = std::ranges::find(scored.events, event.live.start,
                                       [](const StreamEvent& one) { return one.live.start; });
  if (known == scored.events.end()) {
    scored.events.push_back(std::move(event));
  } else {
    *known = std::move(event);
  }
}

}  // namespace

HistoryScorer::HistoryScorer(const StreamHistory& history, std::shared_ptr<const Backend> backend,
                             std::int64_t time)
    : history_(history), backend_(std::move(backend)) {
  const std::span<const Period> periods = history.periods();
  const std::int64_t final_until = std::min(history.progress.final_until, time - 1);
  size_t first = history.period_at(time);
  if (periods.empty() || !periods[first].version) {
    position_ = time - 1;
    enter(first);
    return;
  }
  while (first > 0 && periods[first - 1].version && periods[first].since > final_until) --first;
  position_ = std::max(periods[first].since, final_until);
  const std::optional<Checkpoint> checkpoint = history.checkpoint_before(time);
  if (checkpoint && checkpoint->time >= periods[first].since && restore(*checkpoint)) return;
  enter(first);
  if (monitor_) monitor_->carry_events([](const Event& /*event*/) { return std::nullopt; });
}

bool HistoryScorer::restore(const Checkpoint& checkpoint) {
  const std::span<const Period> periods = history_.periods();
  period_ = static_cast<size_t>(
      std::ranges::lower_bound(periods, checkpoint.period, {}, &Period::id) - periods.begin());
  source_ = history_.source_of(period_);
  if (!source_.model) return false;
  monitor_ = std::make_unique<Monitor>(*source_.model, backend_);
  try {
    if (!restore_state(*monitor_, *source_.model, inflated(checkpoint.state))) return false;
  } catch (const InputError& error) {
    log_line("a stream goes on from its stored readings: {}", error.what());
    return false;
  }
  position_ = checkpoint.time;
  return true;
}

void HistoryScorer::enter(size_t period) {
  monitor_.reset();
  period_ = period;
  source_ = history_.source_of(period);
  if (!source_.model) return;
  monitor_ = std::make_unique<Monitor>(*source_.model, backend_);
  unsaved_rows_ = position_ > kEarliest ? kRowsBetweenCheckpoints : 0;
  TimeSpan span{
      std::max(history_.periods()[period].warm_from, source_.steps_after(position_, -kWarmUpSteps)),
      position_};
  for (std::vector<Sample> samples; !(samples = history_.samples(span, kWarmedAtOnce)).empty();) {
    monitor_->add({source_.kind, source_.inputs->translate(samples)},
                  [](const LiveRow& /*row*/) {});
    monitor_->take_events();
    span.after = samples.back().time;
  }
}

std::vector<StreamEvent> HistoryScorer::open_events() const {
  if (!monitor_) return {};
  return mapped(monitor_->open_events(),
                [&](const LiveEvent& live) { return StreamEvent{live, source_}; });
}

void HistoryScorer::reach(std::int64_t time, Scored& scored) {
  const std::span<const Period> periods = history_.periods();
  while (period_ + 1 < periods.size() && periods[period_ + 1].since <= time) hand_over(scored);
}

void HistoryScorer::hand_over(Scored& scored) {
  take_events(scored);
  std::vector<StreamEvent> earlier = open_events();
  const Period& next = history_.periods()[period_ + 1];
  scored.span.until = position_ = std::max(position_, next.since);
  enter(period_ + 1);
  const std::vector<std::int64_t> accepted = history_.accepted_starts();
  const auto start_for = [&](const Event& event) -> std::optional<std::int64_t> {
    const auto same = std::ranges::find_if(earlier, [&](const StreamEvent& old) {
      return !is_listed(accepted, old.live.start) && old.is_like({{event}, source_});
    });
    if (!next.carries_events || same == earlier.end()) return std::nullopt;
    const std::int64_t start = same->live.start;
    note_event(*same, scored);
    earlier.erase(same);
    return start;
  };
  if (monitor_) monitor_->carry_events(start_for);
  for (StreamEvent& event : earlier) {
    event.live.open = false;
    event.is_cut_short = true;
    note_event(std::move(event), scored);
  }
  add_checkpoint(scored);
}

void HistoryScorer::add(std::span<const Sample> samples, Scored& scored, const RowLimit& limit) {
  const std::span<const Period> periods = history_.periods();
  while (!samples.empty()) {
    reach(samples[0].time - 1, scored);
    const std::int64_t end = period_ + 1 < periods.size() ? periods[period_ + 1].since : kLatest;
    const auto own = static_cast<size_t>(std::ranges::upper_bound(samples, end, {}, &Sample::time) -
                                         samples.begin());
    // A large batch leaves checkpoints ever closer together, as a live feed would.
    const size_t count = std::min(own, std::max(kRowsBetweenCheckpoints, samples.size() / 2));
    score(samples.first(count), scored, limit);
    samples = samples.subspan(count);
    // Streams that began together must not all save in the same second.
    if (unsaved_rows_ >= kRowsBetweenCheckpoints -
                             static_cast<size_t>(source_.stream) % (kRowsBetweenCheckpoints / 2))
      add_checkpoint(scored);
  }
  take_events(scored);
}

void HistoryScorer::score(std::span<const Sample> samples, Scored& scored, const RowLimit& limit) {
  const std::int64_t before = std::exchange(position_, samples.back().time);
  scored.span.until = position_;
  if (!monitor_) {
    for (const Sample& sample : samples) {
      const Status status = sample.readings.empty() ? Status::no_data : Status::warming_up;
      scored.rows.push_back({{.time = sample.time, .status = status}});
    }
    return;
  }
  const Model& model = *source_.model;
  std::vector<Expectation> expected;
  monitor_->add({source_.kind, source_.inputs->translate(samples)}, [&](const LiveRow& row) {
    if (limit) limit(scored.rows.size() + 1);
    ++unsaved_rows_;
    if (row.time <= before) return;
    expected.clear();
    if (row.score.status == Status::ok) append_expectations(model, row.score, expected);
    scored.rows.push_back({RowResult::of(row.time, row.score, model), model.threshold(),
                           band_sample(row.time, expected, source_.inputs->places()),
                           concern_of(row.score, model.threshold())});
  });
}

void HistoryScorer::take_events(Scored& scored) {
  if (!monitor_) return;
  for (const LiveEvent& live : monitor_->take_events()) note_event({live, source_}, scored);
}

void HistoryScorer::add_checkpoint(Scored& scored) {
  if (!monitor_ || std::exchange(unsaved_rows_, 0) == 0) return;
  take_events(scored);
  scored.checkpoints.push_back({position_, history_.periods()[period_].id,
                                deflated(state_bytes(*monitor_, *source_.model))});
}

}  // namespace mscred::runtime
