#include "detect/scoring/monitor.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace mscred {
namespace {

// Room for more would only pay in a backfill, and a server has hundreds of monitors.
constexpr size_t kLiveWindows = 8;

}  // namespace

std::vector<Blame> leading_blame(const RowScore& score, size_t count) {
  const double total = std::accumulate(score.contributions.begin(), score.contributions.end(), 0.0);
  std::vector<Blame> all;
  for (size_t signal = 0; signal < score.contributions.size(); ++signal) {
    if (score.contributions[signal] <= 0) continue;
    all.push_back({signal, score.contributions[signal] / total, score.observed[signal],
                   score.expected[signal]});
  }
  std::ranges::sort(all, {}, [](const Blame& one) { return std::pair(-one.share, one.signal); });
  all.resize(std::min(all.size(), count));
  return all;
}

Monitor::Monitor(const Model& model, std::shared_ptr<const Backend> backend)
    : model_(model),
      backend_(std::move(backend)),
      intake_(model.alignment,
              [this](std::int64_t time, std::span<const double> values, RowState state) {
                waiting_.times.ticks.push_back(time);
                waiting_.values.insert(waiting_.values.end(), values.begin(), values.end());
                waiting_.states.push_back(state);
                if (waiting_.states.size() == rows_per_block(values.size())) score_waiting_rows();
              }),
      tracker_(model),
      drift_(model),
      waiting_{.names = model.signals} {
  restart_scorer();
}

void Monitor::restart_scorer() {
  scorer_ = std::make_unique<Scorer>(model_, backend_, 0, kLiveWindows);
  rows_to_hide_ = reported_rows_;
}

ReadOptions Monitor::read_options(ReadOptions flags, bool strict) const {
  flags.wanted = model_.signals;
  flags.learnt = model_.alignment;
  flags.feed = FeedContext{intake_.next_time(), strict};
  flags.threads = 1;
  return flags;
}

std::vector<bool> Monitor::push(Batch& batch, const Sink& sink) {
  intake_.require_fit(batch);
  sink_ = &sink;
  intake_.choose_grid(batch, [this] { restart_scorer(); });
  std::vector<bool> in_time;
  in_time.reserve(batch.samples.size());
  for (Sample& sample : batch.samples) in_time.push_back(intake_.add(sample));
  score_waiting_rows();
  return in_time;
}

void Monitor::close_step(const Sink& sink) {
  sink_ = &sink;
  intake_.close();
  score_waiting_rows();
}

void Monitor::score_waiting_rows() {
  size_t next = 0;
  scorer_->push(waiting_.values, waiting_.states, [&](const RowScore& score) {
    const LiveRow row{waiting_.times.ticks[next], waiting_.slice(next, 1), waiting_.states[next],
                      score};
    ++next;
    tracker_.add(score);
    if (score.alarm) alarm_times_[score.row] = row.time;
    new_alarm_ = new_alarm_ || score.alarm;
    if (rows_to_hide_ > 0) {
      --rows_to_hide_;
      return;
    }
    if (row.state == RowState::running) drift_.add(row.values);
    ++reported_rows_;
    last_row_ = row.time;
    (*sink_)(row);
  });
  // Assigning frees the memory of a large batch.
  waiting_.times = {};
  waiting_.values = std::vector<double>();
  waiting_.states = std::vector<RowState>();
}

LiveEvent Monitor::with_times(const Event& event, bool open) const {
  const auto time = [&](size_t row) { return alarm_times_.at(row); };
  return {.event = event,
          .start = time(event.start),
          .end = time(event.end),
          .peak = time(event.peak),
          .open = open};
}

std::vector<LiveEvent> Monitor::take_events() {
  std::vector<LiveEvent> events;
  for (const Event& event : tracker_.take_ended()) events.push_back(with_times(event, false));
  if (!std::exchange(new_alarm_, false) && events.empty()) return events;
  std::map<size_t, std::int64_t> still_needed;
  for (const Event& event : tracker_.open_events()) {
    events.push_back(with_times(event, true));
    for (const size_t row : {event.start, event.end, event.peak})
      still_needed[row] = alarm_times_.at(row);
  }
  alarm_times_ = std::move(still_needed);
  return events;
}

void Monitor::resume(TimeKind kind, std::int64_t last_row, const Series& history) {
  intake_.resume(kind, last_row, /*same_grid=*/history.rows() > 0);
  last_row_ = last_row;
  scorer_->push(history.values, history.states, [](const RowScore& /*known*/) {});
}

void Monitor::remember(Memento& memento) {
  intake_.remember(memento);
  scorer_->remember(memento);
  tracker_.remember(memento);
  drift_.remember(memento);
  memento.keep("monitor.last_row", last_row_);
  memento.keep("monitor.reported_rows", reported_rows_);
  memento.keep("monitor.rows_to_hide", rows_to_hide_);
  for (const Event& event : tracker_.open_events()) {
    for (const size_t row : {event.start, event.end, event.peak})
      memento.keep("monitor.event_times", alarm_times_[row]);
  }
}

}  // namespace mscred
