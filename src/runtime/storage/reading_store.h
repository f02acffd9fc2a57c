#pragma once

// A stream's readings, and the bands that were expected of them. Both are sets of samples, stored
// in chunks that never overlap.

#include <limits>

#include "data/feed/sample_batch.h"
#include "runtime/storage/sql.h"

namespace mscred::runtime {

inline constexpr std::int64_t kEarliest = std::numeric_limits<std::int64_t>::min();
inline constexpr std::int64_t kLatest = std::numeric_limits<std::int64_t>::max();

/// It holds the second time, but not the first.
struct TimeSpan {
  std::int64_t after = kEarliest;
  std::int64_t until = kLatest;

  bool holds(std::int64_t time) const { return time > after && time <= until; }
};

/// Its place in the stream's list is its input in the stored samples.
struct StoredSignal {
  std::string name;
  std::string unit;
  std::optional<std::int64_t> first;  ///< the time of the first reading that came
};

std::vector<StoredSignal> load_signals(Sql& sql, std::int64_t stream);
void store_signals(Sql& sql, std::int64_t stream, std::span<const StoredSignal> signals);
void delete_signals(Sql& sql, std::int64_t stream);

/// The database stores these numbers.
enum class Content : std::uint8_t {
  readings,
  bands,  ///< A signal has two inputs: its expected value, and the band's reach.
};

struct ChunkSize {
  std::int64_t first = 0;
  std::int64_t last = 0;
  std::int64_t samples = 0;
  std::int64_t readings = 0;
};

class Chunks {
 public:
  /// No chunk spans a longer gap between two dates, so their sizes show how long a feed has run.
  static constexpr std::int64_t kLongestGap = 3 * kTicksPerDay;

  Chunks(Sql& sql, std::int64_t stream, Content content = Content::readings)
      : sql_(sql), stream_(stream), content_(content) {}

  /// From the oldest on, and whole chunks until there are at least `enough`.
  std::vector<Sample> load(TimeSpan span, size_t enough = std::numeric_limits<size_t>::max()) const;
  /// The times of at least the last `enough` up to a time, if there are so many.
  std::vector<std::int64_t> last_times(std::int64_t until, size_t enough) const;
  /// Of the chunks that reach into the span, in order.
  std::vector<ChunkSize> sizes(TimeSpan span = {}) const;
  /// The last time of the oldest chunks, as far as they all came before that instant.
  std::optional<std::int64_t> received_before(std::int64_t seconds) const;

  /// Where a stored sample has the same reading, the new one stands.
  void add(std::span<const Sample> samples);
  /// The samples must lie in the span.
  void replace(TimeSpan span, std::span<const Sample> samples);

 private:
  /// Takes the chunks out that reach into the span, with the one before and a run of small ones
  /// that have piled up, and returns their samples.
  std::vector<Sample> take(TimeSpan span);
  std::int64_t most_readings() const;
  /// Of the newest chunks, which are all small, the first to be packed with the next samples.
  std::int64_t start_of_merge(std::int64_t piled) const;
  void put(std::span<const Sample> samples);

  Sql& sql_;
  std::int64_t stream_;
  Content content_;
};

}  // namespace mscred::runtime
