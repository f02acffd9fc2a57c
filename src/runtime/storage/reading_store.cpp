#include "runtime/storage/reading_store.h"

#include "data/feed/sample_sets.h"
#include "store/sample_chunk.h"

namespace mscred::runtime {
namespace {

// A chunk is full at either size. A late reading rewrites one in about a millisecond.
constexpr std::int64_t kChunkSamples = 512;
constexpr std::int64_t kChunkReadings = 8192;
// A live row is a chunk of its own, until so many have piled up, or up to twice that: streams that
// began together must not all pack theirs in the same second.
constexpr std::int64_t kFewestPiledChunks = 20;

/// Of the chunks from the last that begins by ?3 on, up to ?4.
constexpr const char* kChunksInSpan = R"( FROM chunks WHERE stream = ?1 AND content = ?2
  AND first BETWEEN ifnull((SELECT max(first) FROM chunks
                            WHERE stream = ?1 AND content = ?2 AND first <= ?3), ?3) AND ?4 )";

constexpr const char* kNewestChunks =
    " FROM chunks WHERE stream = ?1 AND content = ?2 ORDER BY first DESC LIMIT ?3";

}  // namespace

std::vector<StoredSignal> load_signals(Sql& sql, std::int64_t stream) {
  std::vector<StoredSignal> signals;
  Cursor row = sql.query("SELECT * FROM signals WHERE stream = ? ORDER BY place", stream);
  while (row.next()) signals.push_back({row.text("name"), row.text("unit"), row.optional("first")});
  return signals;
}

void store_signals(Sql& sql, std::int64_t stream, std::span<const StoredSignal> signals) {
  for (size_t place = 0; place < signals.size(); ++place) {
    const auto& [name, unit, first] = signals[place];
    sql.run("REPLACE INTO signals VALUES (?, ?, ?, ?, ?)", stream, place, name, unit, first);
  }
}

void delete_signals(Sql& sql, std::int64_t stream) {
  sql.run("DELETE FROM signals WHERE stream = ?", stream);
}

std::vector<Sample> Chunks::load(TimeSpan span, size_t enough) const {
  std::vector<Sample> samples;
  Cursor row =
      sql_.query("SELECT cells" + std::string(kChunksInSpan) + "AND last > ?3 ORDER BY first",
                 stream_, content_, span.after, span.until);
  while (samples.size() < enough && row.next()) {
    for (Sample& sample : unpack_samples(row.text("cells"))) {
      if (span.holds(sample.time)) samples.push_back(std::move(sample));
    }
  }
  return samples;
}

std::vector<std::int64_t> Chunks::last_times(std::int64_t until, size_t enough) const {
  std::vector<std::int64_t> times;
  Cursor row = sql_.query(
      "SELECT cells FROM chunks WHERE stream = ? AND content = ? AND first <= ? ORDER BY first "
      "DESC",
      stream_, content_, until);
  while (times.size() < enough && row.next()) {
    for (const Sample& sample : unpack_samples(row.text("cells"))) {
      if (sample.time <= until) times.push_back(sample.time);
    }
  }
  std::ranges::sort(times);
  return times;
}

std::vector<ChunkSize> Chunks::sizes(TimeSpan span) const {
  std::vector<ChunkSize> sizes;
  Cursor row = sql_.query("SELECT first, last, samples, readings" + std::string(kChunksInSpan) +
                              "AND last > ?3 ORDER BY first",
                          stream_, content_, span.after, span.until);
  while (row.next()) {
    sizes.push_back({row.integer("first"), row.integer("last"), row.integer("samples"),
                     row.integer("readings")});
  }
  return sizes;
}

std::optional<std::int64_t> Chunks::received_before(std::int64_t seconds) const {
  std::optional<std::int64_t> last;
  Cursor row = sql_.query(
      "SELECT last, received FROM chunks WHERE stream = ? AND content = ? ORDER BY first", stream_,
      content_);
  while (row.next() && row.integer("received") < seconds) last = row.integer("last");
  return last;
}

std::int64_t Chunks::most_readings() const {
  return content_ == Content::bands ? 2 * kChunkReadings : kChunkReadings;
}

void Chunks::add(std::span<const Sample> samples) {
  if (!samples.empty()) put(united(take({samples.front().time - 1, samples.back().time}), samples));
}

void Chunks::replace(TimeSpan span, std::span<const Sample> samples) {
  if (samples.empty() && sizes(span).empty()) return;
  std::vector<Sample> kept = take(span);
  std::erase_if(kept, [&](const Sample& sample) { return span.holds(sample.time); });
  put(united(kept, samples));
}

// A chunk that is larger than all newer ones together waits until they fill one with it, so that a
// reading is packed about twice.
std::int64_t Chunks::start_of_merge(std::int64_t piled) const {
  Cursor row = sql_.query("SELECT first, samples, readings" + std::string(kNewestChunks), stream_,
                          content_, piled);
  ChunkSize all;
  std::optional<std::int64_t> first_of_like;
  while (row.next()) {
    if (!first_of_like && all.samples > 0 && row.integer("samples") > all.samples)
      first_of_like = all.first;
    all.first = row.integer("first");
    all.samples += row.integer("samples");
    all.readings += row.integer("readings");
  }
  const bool fills = all.samples >= kChunkSamples || all.readings >= most_readings();
  return fills ? all.first : first_of_like.value_or(all.first);
}

std::vector<Sample> Chunks::take(TimeSpan span) {
  std::int64_t from = span.after;
  const std::int64_t most_small =
      kFewestPiledChunks + (2 * stream_ + static_cast<int>(content_)) % kFewestPiledChunks;
  {
    Cursor newest = sql_.query(
        "SELECT max(last) AS last, total(samples < ?4 AND readings < ?5) = ?3 AS is_piled FROM "
        "(SELECT last, samples, readings" +
            std::string(kNewestChunks) + ")",
        stream_, content_, most_small, kChunkSamples, most_readings());
    newest.next();
    const bool appends = newest.optional("last").value_or(kEarliest) <= span.after;
    if (appends && newest.integer("is_piled") == 0) return {};
    if (appends) from = start_of_merge(most_small);
  }
  std::vector<Sample> samples;
  {
    Cursor row = sql_.query("SELECT cells" + std::string(kChunksInSpan) + "ORDER BY first", stream_,
                            content_, from, span.until);
    while (row.next())
      std::ranges::move(unpack_samples(row.text("cells")), std::back_inserter(samples));
  }
  sql_.run("DELETE" + std::string(kChunksInSpan), stream_, content_, from, span.until);
  return samples;
}

void Chunks::put(std::span<const Sample> samples) {
  while (!samples.empty()) {
    std::int64_t readings = std::ssize(samples[0].readings);
    size_t count = 1;
    while (count < std::min<size_t>(samples.size(), kChunkSamples) && readings < most_readings() &&
           ticks_between(samples[count - 1].time, samples[count].time) <= kLongestGap)
      readings += std::ssize(samples[count++].readings);
    sql_.run("INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", stream_, content_,
             samples[0].time, samples[count - 1].time, count, readings, seconds_now(),
             Blob::of(pack_samples(samples.first(count))));
    samples = samples.subspan(count);
  }
}

}  // namespace mscred::runtime
