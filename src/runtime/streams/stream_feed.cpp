#include "runtime/streams/stream_feed.h"

#include "core/text.h"
#include "data/feed/leap_filter.h"
#include "data/feed/sample_sets.h"
#include "data/refuse.h"
#include "sensors/scoring/monitor.h"

namespace mscred::runtime {
namespace {

// A start after a crash reads so many times again.
constexpr size_t kMostUnsavedTimes = 1000;
// No row waits longer for a signal: so many steps, within these times, but always a few. One that
// lags by more is scored when it comes.
constexpr double kLongestWaitSteps = 200;
constexpr std::pair kLongestWaitHours{0.25, 4.0};
constexpr double kAlwaysWaitedSteps = 15;
constexpr std::int64_t kMostUnsetClockRows = 10;

const Sample* sample_at(std::span<const Sample> set, std::int64_t time) {
  const auto found = std::ranges::lower_bound(set, time, {}, &Sample::time);
  return found != set.end() && found->time == time ? &*found : nullptr;
}

const Sample::Reading* reading_of(const Sample& sample, std::uint64_t input) {
  const auto found = std::ranges::lower_bound(sample.readings, input, {}, &Sample::Reading::input);
  return found != sample.readings.end() && found->input == input ? &*found : nullptr;
}

/// Whether the set has any of the line's readings, or for a blank line its time.
bool has_part_of(std::span<const Sample> set, const Sample& line) {
  const Sample* const same = sample_at(set, line.time);
  return same != nullptr &&
         (line.readings.empty() || std::ranges::any_of(line.readings, [&](const auto& reading) {
            return reading_of(*same, reading.input) != nullptr;
          }));
}

/// The first reading of a time stands, unless it is beyond the head and so may be wrongly dated.
void sort_out(std::vector<Sample> arrived, std::span<const Sample> stored,
              std::optional<std::int64_t> head, std::vector<Sample>& fresh,
              std::vector<Sample>& conflicting) {
  for (Sample& sample : arrived) {
    if (const Sample* const known = sample_at(stored, sample.time)) {
      Sample conflicts{sample.time};
      std::erase_if(sample.readings, [&](const Sample::Reading& reading) {
        const Sample::Reading* const old = reading_of(*known, reading.input);
        if (old == nullptr || *old == reading || sample.time > head)
          return old != nullptr && *old == reading;
        conflicts.readings.push_back(reading);
        return true;
      });
      if (!conflicts.readings.empty()) conflicting.push_back(std::move(conflicts));
      if (sample.readings.empty()) continue;
    }
    fresh.push_back(std::move(sample));
  }
}

}  // namespace

StreamFeed::StreamFeed(Database& database, const StreamHistory& history) : history_(history) {
  const RowSource source = history.present();
  const std::optional<std::int64_t> head = history.progress.head;
  database.read([&](Sql& sql) {
    signals_ = load_signals(sql, source.stream);
    const Json stored = load_feed(sql, source.stream);
    restore(stored);
    if (!head) return;
    const Chunks chunks(sql, source.stream);
    std::vector<std::int64_t> times = chunks.last_times(*head, FeedHead::kRecentTimes);
    const std::int64_t saved =
        stored.is_null() && !times.empty() ? times.front() - 1 : stored.value("head", *head);
    lags_.forget_after(*head);
    lags_.note_newest(chunks.load({std::min(saved, *head), *head}));
    for (const Sample& sample : chunks.load({*head, kLatest}, FeedHead::kMostWaitingTimes))
      times.push_back(sample.time);
    times_ = FeedHead(head, times);
  });
  for (const StoredSignal& signal : signals_) units_[signal.name] = signal.unit;
  if (!source.model) return;
  const Alignment& learnt = source.model->alignment;
  if (form_.timezone.empty()) form_.timezone = learnt.timezone;
  if (form_.long_columns.empty()) form_.long_columns = learnt.long_columns;
  form_.good_codes.insert(learnt.good_codes.begin(), learnt.good_codes.end());
}

void StreamFeed::restore(const Json& stored) {
  const auto model = history_.present().model;
  const bool is_same_model = model && !stored.is_null() && stored.at("model") == model->checksum;
  if (is_same_model) numbers_.expect(normal_ranges(*model));
  if (!stored.is_null()) {
    StateArchive archive(stored.at("lists").get<StateArchive::Lists>());
    lags_.serialize(archive);
    numbers_.serialize(archive);
    stored.at("timezone").get_to(form_.timezone);
    stored.at("long_columns").get_to(form_.long_columns);
    stored.at("good_codes").get_to(form_.good_codes);
  }
  if (model && !is_same_model) numbers_.expect(normal_ranges(*model));
}

void StreamFeed::save(Sql& sql) {
  const RowSource source = history_.present();
  if (signals_changed_) store_signals(sql, source.stream, signals_);
  if (!std::exchange(signals_changed_, false) && !lags_.changed() && !numbers_.changed() &&
      unsaved_times_ < kMostUnsavedTimes)
    return;
  StateArchive archive;
  lags_.serialize(archive);
  numbers_.serialize(archive);
  store_feed(sql, source.stream,
             {{"model", source.model ? source.model->checksum : ""},
              {"head", times_.head().value_or(kEarliest)},
              {"lists", archive.lists()},
              {"timezone", form_.timezone},
              {"long_columns", form_.long_columns},
              {"good_codes", form_.good_codes}});
  unsaved_times_ = 0;
}

bool StreamFeed::has_clock_been_set(const SampleBatch& batch) const {
  return history_.progress.kind == TimeKind::number && !history_.present().has_steps() &&
         history_.progress.rows <= kMostUnsetClockRows && has_dates(batch.kind);
}

void StreamFeed::require_fit(const SampleBatch& batch) const {
  const std::optional<TimeKind> kind = history_.progress.kind;
  if (batch.samples.empty() || !kind) return;
  if (*kind != batch.kind) {
    refuse("these rows have {}, but the stream has had {}. Write all times in one way.",
           describe(batch.kind), describe(*kind));
  }
  if (const std::int64_t first = batch.samples[0].time; is_future(first, *kind)) {
    refuse("the time leaps from {} to {}, which is in the future. Check the sender's clock.",
           time_text(times_.head().value_or(0), *kind), time_text(first, *kind));
  }
}

bool StreamFeed::is_future(std::int64_t time, TimeKind kind) const {
  const std::int64_t latest = LeapFilter::latest_possible(kind);
  const std::optional<std::int64_t> head = times_.head();
  return time > latest && head && *head <= latest &&
         ticks_between(*head, time) > times_.reach(pace());
}

FeedHead::Pace StreamFeed::pace() const {
  const RowSource source = history_.present();
  if (!source.has_steps()) return {};
  const auto step = static_cast<double>(source.step());
  return {
      step,
      (static_cast<double>(usual_silence(source.model->alignment)) + kStepsThatAreNoLeap) * step};
}

void StreamFeed::drop_future(SampleBatch& batch, Admission& admission) const {
  const std::int64_t latest = LeapFilter::latest_possible(batch.kind);
  std::vector<Sample>& lines = batch.samples;
  const auto first = std::ranges::upper_bound(lines, latest, {}, &Sample::time);
  // A simulation may run on past today, but does not leap there.
  if (first == lines.begin() || first == lines.end() || times_.head() > latest) return;
  const std::int64_t before = std::max(first[-1].time, times_.head().value_or(kEarliest));
  const double reach =
      kStepsThatAreNoLeap * median_step(mapped(std::span(lines.begin(), first), &Sample::time));
  if (ticks_between(before, first->time) <= std::max(reach, times_.reach(pace()))) return;
  admission.future = static_cast<size_t>(lines.end() - first);
  add_note(admission.notes, "{} is in the future, and is not used. Check the sender's clock.",
           rows_from(admission.future, first->time, batch.kind));
  lines.erase(first, lines.end());
}

Admission StreamFeed::admit(Arrival& arrival) {
  SampleBatch& batch = arrival.batch;
  const std::optional<std::int64_t> head = times_.head();
  const bool had_waiting = times_.newest() > head;
  Admission admission;
  if (batch.kind == TimeKind::row_number) {
    std::int64_t time = head.value_or(-kTicksPerUnit);
    for (Sample& line : batch.samples) line.time = time += kTicksPerUnit;
  }
  drop_future(batch, admission);
  if (batch.samples.empty()) return admission;
  const TimeSpan span{batch.samples.front().time - 1, batch.samples.back().time};
  std::vector<Sample> conflicting;
  sort_out(joined_by_time(batch.samples),
           span.after < times_.upper_bound()
               ? history_.samples_at(mapped(batch.samples, &Sample::time))
               : std::vector<Sample>(),
           head, admission.fresh, conflicting);
  if (!admission.fresh.empty()) {
    if (batch.kind == TimeKind::row_number) {
      times_.trust(span.until);
    } else {
      times_.add(mapped(admission.fresh, &Sample::time), pace(),
                 LeapFilter::latest_possible(batch.kind));
    }
    const std::int64_t now = times_.head().value_or(kEarliest);
    if (now < head) lags_.forget_after(now);
    lags_.add(admission.fresh, std::min(head, times_.head()), now);
    if (head && had_waiting) lags_.note_newest(history_.samples({*head, now}));
    comes_in_parts_ = batch.samples.back().partial;
    unsaved_times_ += admission.fresh.size();
    if (!batch.long_columns.empty()) form_.long_columns = batch.long_columns;
    form_.good_codes.insert(batch.good_codes.begin(), batch.good_codes.end());
    if (!arrival.signals.empty()) {
      admission.has_new_signals = arrival.signals.size() > signals_.size();
      signals_ = std::move(arrival.signals);
      signals_changed_ = true;
      for (const StoredSignal& signal : signals_) units_[signal.name] = signal.unit;
    }
  }
  count_lines(batch, conflicting, head, admission);
  return admission;
}

void StreamFeed::count_lines(const SampleBatch& batch, std::span<const Sample> conflicting,
                             std::optional<std::int64_t> old_head, Admission& admission) const {
  const std::optional<std::int64_t> head = times_.head();
  const std::int64_t final_until = history_.progress.final_until;
  for (const Sample& line : batch.samples) {
    if (has_part_of(admission.fresh, line)) {
      ++admission.accepted;
      admission.backlog += line.time < std::min(old_head, head) ? 1U : 0U;
      if (line.time <= final_until) admission.late_times.push_back(line.time);
      if (line.time > head) admission.waiting_times.push_back(line.time);
    } else if (!line.readings.empty() && has_part_of(conflicting, line)) {
      ++admission.conflicts;
      admission.late_times.push_back(line.time);
    } else {
      ++admission.duplicates;
    }
  }
  const auto text = [&](std::optional<std::int64_t> time) {
    return time_text(time.value_or(0), batch.kind);
  };
  if (head < old_head) {
    add_note(
        admission.notes,
        "the time goes back from {} to {}. The rows after that wait until the feed reaches them.",
        text(old_head), text(head));
  }
  if (!admission.waiting_times.empty())
    admission.notes.push_back(
        Delivery{.waiting = admission.waiting_times}.waiting_note(batch.kind));
  if (!conflicting.empty()) {
    add_note(admission.notes, "{} came before with other values, which stand.",
             rows_from(conflicting.size(), conflicting[0].time, batch.kind));
  }
  if (admission.late_times.size() > admission.conflicts) {
    add_note(
        admission.notes,
        "the rows up to {} are kept, but too old to be scored, as the stream is at {}. If that "
        "time was wrong, DELETE its rows with ?from= and the first wrong time.",
        text(final_until), text(head));
  }
}

double StreamFeed::patience() const {
  const auto step = static_cast<double>(history_.present().step());
  return std::max(kAlwaysWaitedSteps * step,
                  std::clamp(kLongestWaitSteps * step, kLongestWaitHours.first * kTicksPerHour,
                             kLongestWaitHours.second * kTicksPerHour));
}

std::int64_t StreamFeed::complete_until() const {
  const RowSource source = history_.present();
  const std::int64_t head = times_.head().value_or(kEarliest);
  if (!source.model || head == kEarliest) return head;
  const double longest = patience();
  std::int64_t until = head;
  for (const size_t place : source.inputs->places()) {
    until = std::min(until, lags_.complete_until(place, head, longest));
    if (comes_in_parts_ && source.has_steps() && source.kind != TimeKind::row_number &&
        lags_.newest(place) < head)
      until = std::min(until, head - 1);
  }
  return until;
}

double StreamFeed::longest_wait() const {
  const RowSource source = history_.present();
  double ticks = std::max<double>(static_cast<double>(source.step()), 2 * kTicksPerUnit);
  for (size_t place = 0; place < signals_.size(); ++place) {
    if (lags_.wait(place) <= patience()) ticks = std::max(ticks, lags_.wait(place));
  }
  return ticks / kTicksPerUnit;
}

bool StreamFeed::is_mere_lag(const LiveEvent& live, const RowSource& source) const {
  const auto lags = [&](const Blame& part) {
    const size_t place = source.inputs->places()[part.signal];
    const std::optional<std::int64_t> newest = lags_.newest(place);
    return part.failure == SignalState::dead && newest && *newest < live.start &&
           ticks_between(*newest, live.end) <= lags_.wait(place);
  };
  return live.event.kind == EventKind::sensor && std::ranges::all_of(live.event.suspects(), lags);
}

}  // namespace mscred::runtime
