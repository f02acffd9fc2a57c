#pragma once

#include <functional>
#include <memory>

#include "capture/traffic.h"
#include "core/stop.h"
#include "formats/json/fields.h"
#include "sources/series_batch.h"

namespace mscred::sources {

/// In ticks.
struct StreamPace {
  std::int64_t newest = 0;  ///< the time of its last readings
  std::int64_t gap = 0;     ///< that is usual between two times
};

/// What the server does for a source.
class SourceHost {
 public:
  virtual ~SourceHost() = default;

  /// Returns once all is on the disk that ever can be. If it throws, the batch must come again.
  virtual void store(SeriesBatch batch) = 0;

  /// `stream` is empty for the source's name. `counts` are since the capture began.
  virtual void store_traffic(const std::string& stream, capture::Traffic traffic,
                             const capture::CaptureCounts& counts) = 0;

  /// What the source needs to go on after a restart, under keys of its own. Null if there is none.
  virtual Json cursor(const std::string& key) = 0;
  virtual void save_cursor(const std::string& key, const Json& cursor) = 0;

  /// None if the stream has too few readings.
  virtual std::optional<StreamPace> pace(const std::string& /*stream*/) { return std::nullopt; }

  virtual void note_up() = 0;
  /// Users see the reason, as they do an exception's, so neither may hold a secret.
  virtual void note_down(const std::string& reason) = 0;
};

/// One way for readings to come in.
class Source {
 public:
  virtual ~Source() = default;

  /// On a thread of its own, until the stop. If it throws, it is down, and is soon run again. One
  /// that others write to has nothing to do.
  virtual void run(SourceHost& /*host*/, StopRequest /*stop*/) {}
};

struct SourceKind {
  std::string name;
  /// Throws `FieldError` for settings that it cannot use. It connects to nothing.
  std::function<std::unique_ptr<Source>(const Fields&)> make;
  bool is_written_to = false;  ///< over HTTP, so the server has it whatever its settings say
};

using SourceKinds = std::vector<SourceKind>;

inline constexpr const char* kLineProtocol = "line_protocol";
inline constexpr const char* kRemoteWrite = "remote_write";

SourceKinds all_source_kinds();

/// A [[source]] that has been checked.
struct SourceSettings {
  /// Reads the fields that all kinds share, and has the kind read the others.
  static SourceSettings read(const Fields& fields, const SourceKinds& kinds = all_source_kinds());

  /// Removes the signals that `keep` and `drop` leave out.
  void filter(SeriesBatch& batch) const;

  std::string name;
  std::string kind;
  std::string host;  ///< of its URL, or its interface, if it has one
  bool is_written_to = false;
  std::vector<std::string> keep;  ///< patterns
  std::vector<std::string> drop;
  Json fields;  ///< all, to tell whether they have changed
  std::shared_ptr<Source> source;
};

/// A length of time such as "5min", in nanoseconds. A plain number counts seconds.
std::int64_t length_field(const Fields& fields, const char* name, const char* absent);

void sleep_until(std::chrono::steady_clock::time_point end, StopRequest stop);

}  // namespace mscred::sources
