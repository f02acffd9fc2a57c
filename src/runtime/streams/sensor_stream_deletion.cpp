// Deleting a sensor stream's readings: on request, with age, and for room. Each piece is a
// transaction too short to hold up a request, and leaves a stream that can go on.

#include "data/align/grid.h"
#include "runtime/learning/schedule.h"
#include "runtime/storage/mute_store.h"
#include "runtime/storage/retention.h"
#include "runtime/streams/sensor_stream.h"

namespace mscred::runtime {
namespace {

constexpr size_t kChunksAtOnce = 8;
// A leap ahead counts toward the retention only once so many times have followed it.
constexpr size_t kTimesThatCount = 100;
// The older readings are halved so many times before the oldest are deleted.
constexpr int kMostHalvings = 6;

}  // namespace

void SensorStream::forget(double from) {
  const auto lock = lock_.wait();
  load();
  const std::int64_t time = ticks_of_chart_time(from, now_.source.kind, -1);
  delete_from(time, "The stream's rows were deleted.");
}

void SensorStream::delete_from(std::int64_t time, const std::string& reason) {
  ++changes_;
  rescoring_.reset();
  const TimeSpan span{std::max(time, kEarliest + 1) - 1, kLatest};
  std::vector<ChunkSize> chunks =
      tools_.database.read([&](Sql& sql) { return Chunks(sql, id_).sizes(span); });
  for (bool is_last = false; !is_last;) {
    chunks.resize(chunks.size() - std::min(chunks.size(), kChunksAtOnce));
    is_last = chunks.empty();
    transact([&](Sql& sql, IncidentBook& book) {
      Progress& own = progress();
      const TimeSpan piece{is_last ? span.after : chunks.back().last, kLatest};
      book.close_all(reason);
      own.rows -= delete_history(sql, id_, piece);
      const std::vector<std::int64_t> left = Chunks(sql, id_).last_times(piece.after, 1);
      const std::int64_t last = left.empty() ? kEarliest : left.back();
      own.head = left.empty() ? std::nullopt : std::min(own.head, std::optional(last));
      own.scored_until = std::min(own.scored_until, last);
      own.final_until = std::min(own.final_until, last);
      if (own.rescore_from > last) own.rescore_from.reset();
      own.training_time.reset();
      delete_checkpoints(sql, id_, {last, kLatest});
      begin_periods_by(sql, id_, own.scored_until);
      void_anomalies_after(sql, id_, last);
      delete_batch_keys(sql, id_);
      delete_activity(sql, id_,
                      left.empty() ? kEarliest : moment_of(piece.after, now_.source.kind) + 1);
      if (left.empty()) {
        own.kind.reset();
        own.received = own.training_age = std::nullopt;
        own.rows = 0;
      }
      own.save(sql, id_);
    });
  }
  unload();
  load();
}

void SensorStream::remove() {
  const auto lock = lock_.wait();
  if (has_file_) throw Conflict("the models folder has this stream's file. Delete that first.");
  load();
  delete_from(kEarliest, "The stream was deleted.");
  write([&](Sql& sql) {
    for (const auto erase : {delete_versions, delete_jobs, delete_mutes, delete_signals})
      erase(sql, id_);
    store_feed(sql, id_, nullptr);
    Progress().save(sql, id_);
  });
  unload();
  load();
}

bool SensorStream::expire(std::int64_t retention_days) {
  const auto lock = lock_.if_free();
  if (!lock) return false;
  load_history();
  if (!progress().head || progress().rescore_from) return false;
  std::vector<ChunkSize> chunks;
  std::optional<std::int64_t> until;
  tools_.database.read([&](Sql& sql) {
    const Chunks readings(sql, id_);
    const std::int64_t head = progress().head.value_or(0);
    if (!has_dates(now_.source.kind) || !progress().in_use) {
      until = readings.received_before(seconds_now() - retention_days * kDay);
    } else if (const WideTicks kept = WideTicks{retention_days} * kTicksPerDay;
               !readings.sizes({kEarliest, narrowed(head - kept)}).empty()) {
      const std::vector<std::int64_t> times = readings.last_times(head, kTimesThatCount);
      const auto latest = std::span(times).last(std::min(times.size(), kTimesThatCount));
      const auto usual =
          static_cast<WideTicks>(median_step(latest) * static_cast<double>(latest.size() - 1));
      until = narrowed(std::min<WideTicks>(head, latest.front() + usual) - kept) - 1;
    }
    if (until) chunks = readings.sizes({kEarliest, *until});
  });
  if (!until || chunks.empty()) return false;
  if (chunks.size() > kChunksAtOnce) until = chunks[kChunksAtOnce - 1].last;
  delete_until(*until);
  return true;
}

std::int64_t SensorStream::delete_until(std::int64_t time) {
  std::int64_t bytes = 0;
  if (scorer_ && time >= progress().final_until) save_checkpoint();
  write([&](Sql& sql) {
    Progress& own = progress();
    bytes = history_bytes(sql, id_, {kEarliest, time});
    delete_history(sql, id_, {kEarliest, time});
    delete_checkpoints(sql, id_, {kEarliest, time - 1});
    own.final_until = std::max(own.final_until, std::min(time, own.scored_until));
    own.save(sql, id_);
    if (now_.last && now_.last->time <= time) load_recent_rows(sql);
  });
  aged_at_.reset();
  return bytes;
}

std::int64_t SensorStream::thin() {
  const auto lock = lock_.insist();
  load_history();
  const Progress& own = progress();
  if (!own.head || own.rescore_from) return 0;
  const bool is_dated = has_dates(now_.source.kind);
  // Rescoring and the tests of a promotion need the latest readings whole.
  const std::int64_t until =
      is_dated ? std::min(narrowed(WideTicks{*own.head} - 2 * WideTicks{kRescoredTicks}),
                          own.final_until > kEarliest ? own.final_until : kLatest)
               : own.final_until;
  std::vector<ChunkSize> chunks =
      tools_.database.read([&](Sql& sql) { return Chunks(sql, id_).sizes({kEarliest, until}); });
  std::erase_if(chunks, [&](const ChunkSize& chunk) { return chunk.last > until; });
  if (chunks.empty()) return 0;
  const double step =
      now_.source.has_steps() ? static_cast<double>(now_.source.step()) : now_.usual_gap;
  for (int halvings = 1; halvings <= kMostHalvings; ++halvings) {
    std::vector<TimeSpan> spans;
    tools_.database.read([&](Sql& sql) {
      for (const ChunkSize& chunk : chunks) {
        const std::int64_t length = chunk.last - chunk.first;
        if (spans.size() < kChunksAtOnce &&
            !is_in_kept_stretch(chunk.first, step, std::exp2(-halvings)) &&
            !has_anomaly_in(sql, id_, {chunk.first - length, chunk.last + length}))
          spans.push_back({chunk.first - 1, chunk.last});
      }
    });
    if (spans.empty()) continue;
    std::int64_t bytes = 0;
    write([&](Sql& sql) {
      for (const TimeSpan span : spans) {
        bytes += history_bytes(sql, id_, span);
        delete_history(sql, id_, span);
      }
    });
    return bytes;
  }
  return delete_until(chunks[std::min(chunks.size(), kChunksAtOnce) - 1].last);
}

}  // namespace mscred::runtime
