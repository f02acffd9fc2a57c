#include "sensors/scoring/monitor.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/lists.h"
#include "sensors/scoring/detection.h"

namespace mscred {
namespace {

/// Whether a state from before leaps were recorded has had just one row since a gap.
bool has_lone_row(const StateArchive& archive, const Model& model) {
  const auto rows = archive.lists().find("scorer.rows_since_restart");
  if (rows == archive.lists().end() || rows->second.empty()) return false;
  // A row whose step is open has not been scored, but nor have those of a machine that is off.
  return rows->second[0] == 1 || (rows->second[0] == 0 && model.alignment.off_when.empty());
}

}  // namespace

std::vector<std::optional<FeedNumbers::Range>> normal_ranges(const Model& model) {
  std::vector<std::optional<FeedNumbers::Range>> ranges(model.signals.size());
  for (size_t signal = 0; signal < model.normal_low.size(); ++signal) {
    ranges[signal] = {model.normal_low[signal], model.normal_high[signal], model.units[signal]};
  }
  for (const size_t signal : model.alignment.totals) ranges[signal].reset();
  return ranges;
}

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

Monitor::Monitor(const Model& model, std::shared_ptr<const Backend> backend, size_t reorder_steps)
    : model_(model),
      backend_(std::move(backend)),
      numbers_(normal_ranges(model)),
      reorder_(model.alignment, reorder_steps),
      leaps_(model.alignment),
      intake_(model.alignment,
              [this](std::int64_t time, std::span<const double> values, RowState state) {
                waiting_.times.ticks.push_back(time);
                waiting_.values.insert(waiting_.values.end(), values.begin(), values.end());
                waiting_.states.push_back(state);
                if (waiting_.states.size() == rows_per_block(values.size())) score_waiting_rows();
              }),
      tracker_(EventTracker::of(model)),
      drift_(model),
      waiting_{.names = model.signals} {
  restart_scorer();
}

void Monitor::restart_scorer() {
  scorer_ = std::make_unique<Scorer>(model_, StreamOptions{backend_, 0, /*live=*/true});
  rows_to_hide_ = reported_rows_;
}

ReadOptions Monitor::read_options(ReadOptions flags, bool strict) {
  flags.feed = FeedContext{intake_.next_time(), strict, &numbers_};
  flags.threads = 1;
  return reading_for(model_, std::move(flags));
}

void Monitor::require_fit(const SampleBatch& batch) const {
  intake_.require_fit(batch);
  if (!intake_.has_clock_been_set(batch)) leaps_.require_possible(batch);
}

Delivery Monitor::push(SampleBatch& batch, const Sink& sink) {
  intake_.require_fit(batch);
  const bool starts_afresh = intake_.has_clock_been_set(batch);
  if (starts_afresh) {
    reorder_.reset();
    leaps_.reset();
  }
  std::vector<Sample> samples = std::exchange(batch.samples, {});
  if (!samples.empty() && !unfinished_.empty()) {
    if (samples[0].follows(unfinished_.back()))
      samples.insert(samples.begin(), unfinished_.begin(), unfinished_.end());
    unfinished_.clear();
  }
  Delivery delivery = leaps_.filter(batch.kind, reorder_.add(batch.kind, std::move(samples)));
  if (starts_afresh) delivery.went_back_to = 0;
  if (delivery.went_back_to) go_back(*delivery.went_back_to);
  align_and_score(batch.kind, delivery, sink);
  return delivery;
}

Delivery Monitor::push_unfinished(SampleBatch batch, const Sink& sink) {
  // Without a time, nothing could tell whether it comes again.
  if (batch.samples.empty() || batch.kind == TimeKind::row_number) return push(batch, sink);
  SampleBatch earlier{batch.kind, std::exchange(unfinished_, {})};
  if (!earlier.samples.empty() && !batch.samples[0].follows(earlier.samples.back()))
    earlier.samples.clear();
  Delivery delivery = push(earlier, sink);
  unfinished_ = std::move(batch.samples);
  return delivery;
}

void Monitor::add(SampleBatch batch, const Sink& sink) {
  Delivery delivery{.taken = std::move(batch.samples)};
  align_and_score(batch.kind, delivery, sink);
}

void Monitor::go_back(std::int64_t time) {
  intake_.reset();
  reported_rows_ = 0;
  restart_scorer();
  tracker_ = EventTracker::of(model_);
  alarm_times_.clear();
  last_row_ = time - 1;
}

void Monitor::align_and_score(TimeKind kind, Delivery& delivery, const Sink& sink) {
  sink_ = &sink;
  SampleBatch batch{kind, std::exchange(delivery.taken, {})};
  intake_.choose_grid(batch, [this] { restart_scorer(); });
  delivery.taken.reserve(batch.samples.size());
  for (Sample& sample : batch.samples) {
    if (intake_.add(sample)) {
      delivery.taken.push_back(std::move(sample));
    } else if (!sample.came_earlier) {
      delivery.late.push_back(std::move(sample));
    }
  }
  score_waiting_rows();
}

void Monitor::close_step(const Sink& sink) {
  const TimeKind kind = intake_.kind().value_or(TimeKind::row_number);
  Delivery delivery = leaps_.filter(kind, reorder_.release());
  if (delivery.went_back_to) go_back(*delivery.went_back_to);
  std::ranges::move(leaps_.release().taken, std::back_inserter(delivery.taken));
  align_and_score(kind, delivery, sink);
  intake_.close();
  score_waiting_rows();
}

void Monitor::finish(const Sink& sink) {
  close_step(sink);
  intake_.finish();
  score_waiting_rows();
}

void Monitor::score_waiting_rows() {
  size_t next = 0;
  waiting_.times.kind = intake_.kind().value_or(TimeKind::row_number);
  scorer_->push(waiting_, 0, waiting_.rows(), [&](const RowScore& score) {
    const LiveRow row{waiting_.times.ticks[next], waiting_.slice(next, 1), waiting_.states[next],
                      score};
    ++next;
    tracker_->add(score);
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
  for (const Event& event : tracker_->take_ended()) events.push_back(with_times(event, false));
  if (!std::exchange(new_alarm_, false) && events.empty()) return events;
  std::map<size_t, std::int64_t> still_needed;
  for (const Event& event : tracker_->open_events()) {
    events.push_back(with_times(event, true));
    for (const size_t row : {event.start, event.end, event.peak})
      still_needed[row] = alarm_times_.at(row);
  }
  alarm_times_ = std::move(still_needed);
  return events;
}

std::vector<LiveEvent> Monitor::open_events() const {
  return mapped(tracker_->open_events(), [&](const Event& one) { return with_times(one, true); });
}

void Monitor::carry_events(
    const std::function<std::optional<std::int64_t>(const Event&)>& start_for) {
  for (const Event& event : tracker_->open_events()) {
    if (const std::optional<std::int64_t> start = start_for(event)) {
      alarm_times_[event.start] = *start;
    } else {
      tracker_->drop(event.start);
    }
  }
}

void Monitor::resume(TimeKind kind, std::int64_t last_row) {
  intake_.resume(kind, last_row);
  leaps_.resume(kind, last_row, /*alone=*/false);
  last_row_ = last_row;
}

void Monitor::serialize_feed(StateArchive& archive) {
  intake_.serialize(archive);
  numbers_.serialize(archive);
  reorder_.serialize(archive);
  if (archive.predates("leaps.newest")) {
    const std::optional<TimeKind> kind = intake_.kind();
    const std::optional<std::int64_t> newest = intake_.newest();
    if (kind && newest) leaps_.resume(*kind, *newest, has_lone_row(archive, model_));
    return;
  }
  leaps_.serialize(archive);
  serialize_samples(archive, "monitor.unfinished", unfinished_,
                    model_.signals.size() + model_.alignment.off_when.size());
}

void Monitor::serialize(StateArchive& archive) {
  serialize_feed(archive);
  scorer_->serialize(archive);
  tracker_->serialize(archive);
  drift_.serialize(archive);
  archive.keep("monitor.last_row", last_row_);
  archive.keep("monitor.reported_rows", reported_rows_);
  archive.keep("monitor.rows_to_hide", rows_to_hide_);
  for (const Event& event : tracker_->open_events()) {
    for (const size_t row : {event.start, event.end, event.peak})
      archive.keep("monitor.event_times", alarm_times_[row]);
  }
}

}  // namespace mscred
