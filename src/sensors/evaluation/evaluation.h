#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/labels/causes.h"
#include "sensors/evaluation/metrics.h"
#include "sensors/evaluation/vus.h"
#include "sensors/scoring/detection.h"

namespace mscred {

/// An event belongs to an incident if it starts inside it, or at most this many rows after.
inline constexpr size_t kLateRows = 10;

/// How well scores put the labelled rows first, at any threshold.
struct RankingQuality {
  std::optional<double> auc_pr;
  std::optional<double> vus_pr;
};

struct MemberQuality {
  std::string name;
  RankingQuality ranking;
};

struct Delay {
  double rows = 0;
  std::optional<double> seconds;  ///< if the rows have dates
};

struct IncidentOutcome {
  RowRange rows;
  std::optional<Delay> delay;  ///< to the first event that belongs to it; empty if it was missed
  bool has_alarm = false;
  std::optional<Delay> lead;  ///< from its first warning, if it had one. Its delay is then 0.
};

struct BlameQuality {
  size_t causes = 0;
  size_t scored_causes = 0;  ///< Only these, which have a row with a score, are judged.
  std::optional<double> hit_rate;
};

/// A detection against what really happened. Undefined figures are empty.
struct Evaluation {
  AlarmCounts rows;
  RankingQuality ranking;
  size_t vus_buffer = 0;
  std::vector<MemberQuality> members;  ///< those with scores, if the detection has several
  std::vector<IncidentOutcome> incidents;
  /// For each event, the last incident that it belongs to, or else the first that it warns of;
  /// empty for a false event.
  std::vector<std::optional<size_t>> event_incidents;
  size_t incidents_caught = 0;
  size_t incidents_with_alarm = 0;
  std::optional<Delay> mean_delay;
  std::int64_t horizon = 0;        ///< in ticks; 0 if no event counts as a warning
  std::optional<Delay> mean_lead;  ///< of the incidents that had a warning
  size_t false_events = 0;
  std::optional<double> false_events_per_day;
  std::optional<BlameQuality> blame;  ///< if causes were given
};

/// A member that only explains events, or found nothing to learn, has none.
bool has_scores(const MemberScores& member);

/// Follows the scoring of a series, and then judges the outcome.
class Evaluator {
 public:
  /// `labels` has a 0 or 1 for each row.
  Evaluator(std::vector<std::uint8_t> labels, std::optional<std::vector<KnownCause>> causes);

  /// Takes each row's result, in order.
  void add(const RowScore& score);

  /// An event that is open within `horizon` ticks before an incident is a warning of it.
  Evaluation evaluate(const Detection& detection, const Timeline& times, size_t vus_buffer,
                      std::int64_t horizon = 0) const;

 private:
  struct BlameSum {
    KnownCause cause;
    std::vector<double> by_signal;  ///< empty until a row of the cause has a score
  };

  BlameQuality judge_blame() const;

  std::vector<std::uint8_t> labels_;
  std::vector<std::uint8_t> alarms_;
  std::vector<bool> has_data_;
  size_t idle_rows_ = 0;  ///< in which the logger or the machine was off
  bool has_causes_;
  std::vector<BlameSum> blame_;  ///< in order of their first rows
  size_t first_open_ = 0;        ///< The causes before this one are over.
};

}  // namespace mscred
