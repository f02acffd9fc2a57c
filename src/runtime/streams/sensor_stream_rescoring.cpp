// Scoring a stream again, after readings that came late.

#include "runtime/streams/sensor_stream.h"

namespace mscred::runtime {
namespace {

// A batch waits for a rescoring of so many readings: a fifth of a second.
constexpr std::int64_t kQuicklyRescoredReadings = 200'000;

}  // namespace

std::optional<std::int64_t> SensorStream::first_changed(std::span<const Sample> fresh) {
  const Progress& own = progress();
  std::int64_t time = kLatest;
  const auto late = std::ranges::upper_bound(fresh, own.final_until, {}, &Sample::time);
  if (late != fresh.end()) time = late->time;
  if (own.head < own.scored_until) time = std::min(time, own.head.value_or(kEarliest) + 1);
  // The first few times choose the grid together.
  const Monitor* const monitor = scorer_->monitor();
  if (monitor != nullptr && monitor->intake().newest() && !monitor->intake().settled())
    time = std::min(time, std::max(history_->periods().back().since, own.final_until) + 1);
  return time <= own.scored_until ? std::optional(time) : std::nullopt;
}

bool SensorStream::is_quick_to_rescore(std::int64_t from) const {
  std::int64_t readings = 0;
  tools_.database.read([&](Sql& sql) {
    for (const ChunkSize& chunk : Chunks(sql, id_).sizes({from - 1, kLatest}))
      readings += chunk.readings + chunk.samples;
  });
  return readings <= kQuicklyRescoredReadings;
}

std::vector<RowResult> SensorStream::rescore(std::int64_t new_after, std::int64_t past) {
  std::vector<RowResult> results;
  while (progress().rescore_from)
    std::ranges::move(rescore_next_slice(new_after, past), std::back_inserter(results));
  return results;
}

void SensorStream::go_on_rescoring() {
  const auto lock = lock_.insist();
  load();
  if (progress().rescore_from)
    publish(rescore_next_slice(progress().scored_until, past_before(progress().head)));
}

std::vector<RowResult> SensorStream::rescore_next_slice(std::int64_t new_after, std::int64_t past) {
  const Progress& own = progress();
  try {
    if (!rescoring_)
      rescoring_ = std::make_unique<Rescoring>(*history_, tools_.backend,
                                               own.rescore_from.value_or(kLatest));
    const std::int64_t until =
        std::min(own.head.value_or(kEarliest), std::max(own.scored_until, feed_->complete_until()));
    std::vector<RowResult> results = rescore_slice(*rescoring_, until, new_after, past);
    if (rescoring_->has_caught_up()) rescoring_.reset();
    return results;
  } catch (...) {
    unload();
    throw;
  }
}

std::vector<RowResult> SensorStream::rescore_slice(Rescoring& rescoring, std::int64_t until,
                                                   std::int64_t new_after, std::int64_t past) {
  Scored scored = rescoring.next_slice(until);
  std::vector<RowResult> results;
  for (const ScoredRow& row : scored.rows) {
    if (row.result.time > new_after) results.push_back(row.result);
  }
  transact([&](Sql& sql, IncidentBook& book) {
    store_scored(sql, scored);
    for (const RowResult& result : results) note_new_row(result);
    if (rescoring.has_caught_up()) {
      book.reconcile(scored.events, rescoring.replaced(), past, tools_.backend);
      scorer_ = rescoring.take_scorer();
      progress().scored_until = scorer_->position();
      if (&rescoring == rescoring_.get()) progress().rescore_from = rescoring.missed();
      load_recent_rows(sql);
      store_progress(sql, book);
    } else {
      progress().save(sql, id_);
    }
  });
  return results;
}

void SensorStream::load_recent_rows(Sql& sql) {
  now_.recent.clear();
  now_.last.reset();
  for (const StoredRow& row : last_rows(sql, id_, {}, StreamSnapshot::kRecentRows))
    now_.add(row.result);
  last_sound_ = newest_sound_time(sql, id_);
}

}  // namespace mscred::runtime
