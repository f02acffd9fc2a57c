#pragma once

#include <memory>
#include <optional>

#include "mscred/data.h"
#include "mscred/kinds.h"

namespace mscred {

/// What a detector makes of some rows. Each vector of rows has an item for each aligned row.
struct Scores {
  struct Cause {
    std::string signal;
    double share = 0;  ///< of the event's blame
    double observed = 0;
    double expected = 0;
  };
  struct Event {
    std::int64_t start = 0;
    std::int64_t end = 0;
    std::int64_t peak_time = 0;
    float peak_score = 0;
    Severity severity = Severity::low;
    std::vector<Cause> causes;  ///< the most blamed first
    std::string first_mover;
    std::string summary;
    EventKind kind = EventKind::sudden;
    bool open = false;  ///< in a `Stream`, while it may go on
  };

  TimeKind time_kind = TimeKind::row_number;
  std::vector<std::int64_t> times;  ///< nanoseconds since 1970, or billionths of a number or a row
  std::vector<float> scores;        ///< NaN unless the status is ok
  std::vector<std::uint8_t> alarms;
  std::vector<Status> statuses;
  double threshold = 1;
  std::vector<Event> events;       ///< none from `Stream::push`
  std::vector<std::string> notes;  ///< what the user should know

  // Each of these is empty unless `Extras` asks for it.
  std::vector<float> contributions;        ///< [rows, signals]
  std::vector<double> readings;            ///< [rows, signals], as they were aligned
  std::vector<std::size_t> rows_of_input;  ///< for each row of a `Frame`, the one that covers it
  std::string report;                      ///< a page of HTML
  std::string evaluation;                  ///< what `evaluate --json` prints
  /// Each [rows, signals], and NaN unless the status is ok. About 99% of normal readings lie
  /// between `low` and `high`.
  std::vector<double> expected;
  std::vector<double> low;
  std::vector<double> high;
};

struct Extras {
  bool contributions = false;
  bool readings = false;
  bool rows_of_input = false;
  bool report = false;
  /// For an evaluation: the data's column of 0 and 1, or else ranges with a start and an end.
  std::string label_column;
  std::optional<Data> label_ranges;
  std::optional<Data> causes;  ///< start, end and signals
  bool expected = false;       ///< with `low` and `high`
};

/// A trained model of how signals move together. It never changes, so copies are cheap, and any
/// number of threads may use one. All methods throw `InputError` for wrong data or options.
class Detector {
 public:
  /// `options` are the flags of `train`. `exclude` has ranges that were not normal.
  static Detector fit(const Data& normal, const Options& options = {},
                      const std::optional<Data>& exclude = {}, StopFlag stop = nullptr);

  /// `options` are the flags of `detect`, and `horizon` of `evaluate`.
  Scores score(const Data& data, const Options& options = {}, const Extras& extras = {},
               StopFlag stop = nullptr) const;

  const std::vector<std::string>& signals() const;
  /// What training had to say; none after loading.
  const std::vector<std::string>& notes() const;
  /// What `info --json` prints.
  std::string info() const;
  const std::string& bytes() const;
  /// Replaces the file in one step, or not at all.
  void save(const std::filesystem::path& path) const;

  struct Parts;
  explicit Detector(std::shared_ptr<const Parts> parts) : parts_(std::move(parts)) {}

 private:
  friend class Stream;

  std::shared_ptr<const Parts> parts_;
};

/// Scores rows as they come, as `watch` does. Calls take turns.
class Stream {
 public:
  /// `options` are the flags of `watch`. `state` goes on where another stream was.
  explicit Stream(const Detector& detector, const Options& options = {},
                  const std::string& state = "");

  /// The rows that this closes, with their contributions. A frame that is refused changes nothing.
  Scores push(const Frame& rows);
  /// The row that is still waiting for readings, if there is one.
  Scores flush();
  /// Those that are open, and the last 10,000 that this object saw end, in order of their starts.
  std::vector<Scores::Event> events();
  /// As `watch --state` keeps it.
  std::string state();

 private:
  class Feed;

  std::shared_ptr<Feed> feed_;
};

}  // namespace mscred
