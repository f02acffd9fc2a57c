#pragma once

// When an open incident is worth another alert. Each measure is compared with the worst that has
// been announced, so one that goes up and down alerts once.

#include "runtime/history/row_source.h"
#include "runtime/storage/row_store.h"
#include "sensors/scoring/monitor.h"

namespace mscred::runtime {

/// An incident as it stands.
struct Standing {
  Severity severity = Severity::low;
  double peak_score = 0;  ///< 0 if it says nothing of how bad the incident is
  double level = 0;       ///< the median score of late, or the threshold if that is more; likewise
  std::int64_t rows = 0;  ///< or records, that it has lasted
  std::vector<std::string> leaders;  ///< the signals that share the most blame for all of it
  std::string recent_leader;         ///< the one with the most of late; empty if none stands out
};

/// What has been announced of an incident. It is stored with the incident.
class Announced {
 public:
  struct News {
    std::string text;      ///< empty if there is none
    std::string moved_to;  ///< the signal that has taken the blame, if that is part of it
  };

  Announced(const Standing& opening, std::int64_t now);
  explicit Announced(const Json& stored);
  Json json() const;

  /// What is worth an alert. It then counts as announced.
  News take_news(const Standing& standing, std::int64_t now);

 private:
  /// How many times its announced level the score has reached; 0 while that is unknown.
  double level_growth(const Standing& standing);
  void note(const Standing& standing, std::int64_t now);
  void note_signal(const std::string& signal);

  Severity severity_ = Severity::low;
  double peak_score_ = 0;
  double level_ = 0;
  bool knows_level_ = false;  ///< of the rows after the last alert
  std::int64_t rows_ = 0;
  std::int64_t when_ = 0;
  std::int64_t moves_ = 0;  ///< of the blame
  std::vector<std::string> signals_;
};

/// Of an anomaly whose rows are stored.
Standing standing_of(Sql& sql, const RowSource& source, const LiveEvent& live);

}  // namespace mscred::runtime
