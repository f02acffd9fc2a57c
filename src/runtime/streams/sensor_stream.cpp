#include "runtime/streams/sensor_stream.h"

#include "data/align/aligner.h"
#include "data/feed/sample_sets.h"
#include "runtime/log.h"

namespace mscred::runtime {
namespace {

constexpr size_t kListedTimes = 20;
// An incident whose last alarm is older than this, when it is found, is past.
constexpr std::int64_t kPresentSteps = 10;
// The next page of a history comes well within this time, if it has any of the stream's series.
constexpr double kPageSeconds = 60;

}  // namespace

Json Receipt::json() const {
  const SampleBatch& batch = arrival.batch;
  const auto texts = [&](std::span<const std::int64_t> times) {
    return mapped(times.first(std::min(times.size(), kListedTimes)),
                  [&](std::int64_t time) { return time_text(time, batch.kind); });
  };
  std::vector<std::string> notes = batch.notes;
  notes.insert(notes.end(), admission.notes.begin(), admission.notes.end());
  return {{"accepted", admission.accepted},
          {"duplicates", admission.duplicates},
          {"backlog", admission.backlog},
          {"late", admission.late_times.size()},
          {"late_times", texts(admission.late_times)},
          {"future", admission.future},
          {"waiting_times", texts(admission.waiting_times)},
          {"missing", batch.missing},
          {"notes", notes},
          {"results", mapped(results, [&](const RowResult& one) { return one.json(batch.kind); })}};
}

SensorStream::SensorStream(std::string name, StreamTools tools)
    : Stream(std::move(name), std::move(tools)), now_{.name = name_, .source = {.stream = id_}} {
  show();
}

void SensorStream::show() {
  if (scorer_) {
    now_.source = scorer_->source();
    const std::span<const Period> periods = history_->periods();
    now_.follow(scorer_->monitor(),
                !periods.empty() && now_.last && now_.last->time <= periods.back().since);
    now_.in_use = progress().in_use;
    now_.head = progress().head;
    now_.is_rescoring = progress().rescore_from.has_value();
    now_.rows = progress().rows;
    now_.received = progress().received;
    now_.usual_gap = feed_->times().usual_gap();
    now_.waits.resize(feed_->signals().size());
    for (size_t place = 0; place < now_.waits.size(); ++place)
      now_.waits[place] = feed_->lags().wait(place);
  }
  auto fresh = std::make_shared<const StreamSnapshot>(now_);
  const std::scoped_lock lock(showing_);
  shown_.swap(fresh);
}

std::shared_ptr<const StreamSnapshot> SensorStream::snapshot() const {
  const std::scoped_lock lock(showing_);
  return shown_;
}

std::shared_ptr<const StreamSnapshot> SensorStream::settled_snapshot() {
  const auto lock = lock_.insist();
  return snapshot();
}

void SensorStream::write(const std::function<void(Sql&)>& work) {
  try {
    tools_.database.write([&](Sql& sql) {
      work(sql);
      const OpenIncidents open = count_open_incidents(sql, id_);
      now_.open_incidents = open.count;
      now_.silent = open.silent;
      has_dead_sensors_ = open.has_dead_sensors;
    });
  } catch (...) {
    unload();
    now_ = *snapshot();
    throw;
  }
  show();
}

void SensorStream::unload() {
  rescoring_.reset();
  scorer_.reset();
  feed_.reset();
  history_.reset();
  aged_at_.reset();
}

void SensorStream::load_history(const std::shared_ptr<const Model>& known) {
  if (history_) return;
  history_ =
      std::make_unique<StreamHistory>(tools_.database, id_, known ? known : now_.source.model);
  now_.source.kind = history_->present().kind;
}

// The rows since the last checkpoint are scored again, which changes none that is stored.
void SensorStream::load() {
  if (scorer_) return;
  try {
    load_history();
    feed_ = std::make_unique<StreamFeed>(tools_.database, *history_);
    tools_.database.read([&](Sql& sql) {
      silence_seconds_ = Preferences::load(sql).silence_seconds;
      const OpenIncidents open = count_open_incidents(sql, id_);
      now_.silent = open.silent;
      has_dead_sensors_ = open.has_dead_sensors;
    });
    const std::int64_t until =
        std::min(progress().scored_until, progress().head.value_or(kEarliest));
    Rescoring replay(*history_, tools_.backend, until + 1);
    while (!scorer_) rescore_slice(replay, until, kLatest, past_before(until));
  } catch (...) {
    unload();
    throw;
  }
}

Receipt SensorStream::add_rows(const IncomingRows& incoming) {
  const auto lock = lock_.wait();
  load();
  Arrival arrival;
  try {
    arrival = incoming.series != nullptr ? feed_->read(*incoming.series, incoming.may_add_series)
                                         : feed_->read(incoming.flags, incoming.read);
    if (came_before(incoming.key)) return {arrival, {.duplicates = arrival.batch.samples.size()}};
    if (feed_->has_clock_been_set(arrival.batch)) delete_from(kEarliest, "The clock was set.");
    feed_->require_fit(arrival.batch);
    check_rows(arrival.batch, incoming);
  } catch (const InputError&) {
    now_.counts.refused += std::max<std::int64_t>(std::ssize(arrival.batch.samples), 1);
    show();
    throw;
  }
  try {
    const std::optional<std::int64_t> newest = feed_->times().newest();
    const std::optional<std::int64_t> stored_until = feed_->times().upper_bound();
    awaits_history_ = incoming.more_follows;
    Admission admission = feed_->admit(arrival);
    now_.counts.late += static_cast<std::int64_t>(admission.backlog);
    now_.counts.refused += static_cast<std::int64_t>(admission.future + admission.conflicts);
    if (admission.fresh.empty()) {
      show();
      return {std::move(arrival), std::move(admission)};
    }
    std::vector<RowResult> results =
        take(admission, arrival.batch.kind, newest, stored_until, incoming);
    publish(results);
    return {std::move(arrival), std::move(admission), std::move(results)};
  } catch (...) {
    unload();
    throw;
  }
}

// A gap makes rows too, and those of a backlog are made after its batch is answered.
void SensorStream::check_rows(const SampleBatch& batch, const IncomingRows& incoming) const {
  const RowSource& own = now_.source;
  if (!incoming.progress || !own.model || !steps_compare(own.model->alignment.kind, batch.kind))
    return;
  const Alignment& alignment = own.model->alignment;
  const auto longest = static_cast<double>(kLongestOutageRows + usual_silence(alignment));
  double rows = 0;
  for (size_t i = 1; i < batch.samples.size(); ++i) {
    const double ticks = ticks_between(batch.samples[i - 1].time, batch.samples[i].time);
    rows += std::min(ticks / static_cast<double>(alignment.step), longest);
  }
  incoming.progress(static_cast<size_t>(rows));
}

std::vector<RowResult> SensorStream::take(const Admission& admission, TimeKind kind,
                                          std::optional<std::int64_t> newest,
                                          std::optional<std::int64_t> stored_until,
                                          const IncomingRows& incoming) {
  Progress& own = progress();
  if (!own.in_use && !now_.source.model)
    own.final_until = std::max(own.final_until, own.scored_until);
  if (!std::exchange(own.kind, kind)) {
    scorer_ = std::make_unique<HistoryScorer>(*history_, tools_.backend, own.scored_until + 1);
    now_.source.kind = kind;
  }
  own.in_use = true;
  own.head = feed_->times().head();
  own.received = seconds_now();
  const std::int64_t head = own.head.value_or(kEarliest);
  const std::int64_t scored_before = std::min(own.scored_until, head);
  const bool goes_back = head < own.scored_until;
  const std::optional<std::int64_t> changed = first_changed(admission.fresh);
  const bool rescores_now = changed && !own.rescore_from && is_quick_to_rescore(*changed);
  if (changed) {
    own.rescore_from = std::min(own.rescore_from.value_or(kLatest), *changed);
    if (rescoring_) rescoring_->note_late(*changed);
  }
  if (admission.backlog > 0 || goes_back) aged_at_.reset();
  // A history that comes a sensor at a time was not whole when it was learnt.
  if (admission.has_new_signals && now_.source.model && !now_.source.is_from_file &&
      admission.fresh.front().time <
          now_.source.steps_after(history_->periods().back().since, -kPresentSteps))
    own.training_age = 0;
  Scored scored = score_until(rescores_now ? kEarliest : feed_->complete_until(), stored_until,
                              admission.fresh, incoming.progress);
  const std::int64_t past = past_before(newest, incoming.present);
  // A new time alone is no sign of life, nor are readings that change nothing.
  const bool is_alive = std::ranges::any_of(admission.fresh, [&](const Sample& sample) {
    return !sample.readings.empty() && sample.time > own.final_until;
  });
  const bool is_ahead = admission.fresh.back().time > head;
  const auto store = [&](Sql& sql, IncidentBook& book) {
    Chunks(sql, id_).add(admission.fresh);
    if (goes_back) begin_periods_by(sql, id_, head);
    store_scored(sql, scored);
    book.record(scored.events, past, tools_.backend);
    for (const ScoredRow& row : scored.rows) note_new_row(row.result);
    if (is_alive &&
        (is_ahead || rescores_now || !now_.last || now_.last->status != Status::no_data))
      end_silence(book, std::max(head, admission.fresh.back().time));
    store_progress(sql, book);
  };
  transact(store, incoming.key);
  std::vector<RowResult> results = mapped(scored.rows, &ScoredRow::result);
  if (goes_back && !history_->periods().empty() && history_->periods().back().since > head) {
    unload();
    ++changes_;
    log_failure_of("going back", [&] { load(); });
    return results;
  }
  // The readings are stored, so the batch has succeeded even if this fails.
  if (rescores_now) log_failure_of("rescoring", [&] { results = rescore(scored_before, past); });
  return results;
}

Scored SensorStream::score_until(std::int64_t time, std::optional<std::int64_t> stored_until,
                                 std::span<const Sample> fresh,
                                 const HistoryScorer::RowLimit& limit) {
  const TimeSpan span{scorer_->position(), time};
  Scored scored{.span = {span.after, span.after}};
  if (time <= span.after) return scored;
  const auto first = std::ranges::upper_bound(fresh, span.after, {}, &Sample::time);
  const auto end = std::ranges::upper_bound(fresh, span.until, {}, &Sample::time);
  std::vector<Sample> stored;
  if (stored_until > span.after) stored = history_->samples(span);
  scorer_->add(united(stored, {first, end}), scored, limit);
  progress().scored_until = scorer_->position();
  return scored;
}

void SensorStream::store_scored(Sql& sql, Scored& scored) {
  std::erase_if(scored.events,
                [&](const StreamEvent& one) { return feed_->is_mere_lag(one.live, one.source); });
  if (scored.span.until > scored.span.after) {
    progress().rows += replace_rows(sql, id_, now_.source.kind, scored.span, scored.rows);
    delete_checkpoints(sql, id_, scored.span);
  }
  for (const Checkpoint& checkpoint : scored.checkpoints) store_checkpoint(sql, id_, checkpoint);
  has_new_checkpoints_ = has_new_checkpoints_ || !scored.checkpoints.empty();
}

void SensorStream::store_progress(Sql& sql, IncidentBook& book) {
  Progress& own = progress();
  if (!own.rescore_from && own.head) {
    watch_values(sql, book);
    watch_sensors(sql, book);
    if (std::exchange(has_new_checkpoints_, false)) {
      // Without dates, a day is 1,440 rows.
      const double minute =
          has_dates(now_.source.kind) ? 60.0 * kTicksPerUnit : feed_->times().usual_gap();
      const std::int64_t oldest = narrowed(
          *own.head - static_cast<WideTicks>(kRescoredTicks / (60.0 * kTicksPerUnit) * minute));
      own.final_until =
          std::max(own.final_until, thin_checkpoints(sql, id_, oldest).value_or(kEarliest));
    }
  }
  own.save(sql, id_);
  feed_->save(sql);
}

void SensorStream::note_new_row(const RowResult& result) {
  now_.add(result);
  ++now_.counts.rows;
  now_.counts.alarms += result.alarm ? 1 : 0;
  if (result.status != Status::no_data) last_sound_ = result.time;
}

void SensorStream::publish(std::span<const RowResult> results) const {
  tools_.live.rows(name_, results.size(),
                   [&](size_t row) { return charted_result(results[row], now_.source.kind); });
}

std::int64_t SensorStream::past_before(std::optional<std::int64_t> newest,
                                       std::optional<std::int64_t> present) const {
  present = std::max(present, std::min(newest, feed_->times().head()));
  if (!present) return kEarliest;
  const double step = now_.source.has_steps() ? static_cast<double>(now_.source.step())
                                              : feed_->times().usual_gap();
  double wait = 0;
  for (size_t place = 0; place < feed_->signals().size(); ++place)
    wait = std::max(wait, feed_->lags().wait(place));
  return narrowed(*present - static_cast<WideTicks>(wait + kPresentSteps * step));
}

void SensorStream::tend(const Preferences& preferences) {
  silence_seconds_ = preferences.silence_seconds;
  if (progress().head > progress().scored_until && quiet_seconds() > feed_->longest_wait()) {
    try {
      Scored scored = score_until(progress().head.value_or(kEarliest), kLatest, {}, {});
      transact([&](Sql& sql, IncidentBook& book) {
        store_scored(sql, scored);
        book.record(scored.events, kEarliest, tools_.backend);
        for (const ScoredRow& row : scored.rows) note_new_row(row.result);
        store_progress(sql, book);
      });
      publish(mapped(scored.rows, &ScoredRow::result));
    } catch (...) {
      unload();
      throw;
    }
  }
  if (!awaits_history_ || quiet_seconds() > kPageSeconds) schedule_training(preferences);
}

void SensorStream::save() {
  const auto lock = lock_.insist();
  if (scorer_) save_checkpoint();
}

void SensorStream::save_checkpoint() {
  Scored scored;
  scorer_->add_checkpoint(scored);
  if (!scored.checkpoints.empty())
    write([&](Sql& sql) { store_checkpoint(sql, id_, scored.checkpoints[0]); });
}

}  // namespace mscred::runtime
