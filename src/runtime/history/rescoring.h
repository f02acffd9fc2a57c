#pragma once

#include "runtime/history/history_scorer.h"

namespace mscred::runtime {

/// Scores a history again from before a time, a slice at a time, until it has caught up.
class Rescoring {
 public:
  /// The history must outlive it.
  Rescoring(const StreamHistory& history, std::shared_ptr<const Backend> backend,
            std::int64_t time);

  /// For a reading that comes meanwhile. If that is behind it, another rescoring must follow.
  void note_late(std::int64_t time);
  std::optional<std::int64_t> missed() const { return missed_; }

  /// The last slice reaches all later times, and has the events of all.
  Scored next_slice(std::int64_t until);
  bool has_caught_up() const { return has_caught_up_; }

  /// Which incidents its events replace.
  const RescoredEvents& replaced() const { return replaced_; }
  std::unique_ptr<HistoryScorer> take_scorer() { return std::move(scorer_); }

 private:
  const StreamHistory& history_;
  std::unique_ptr<HistoryScorer> scorer_;
  RescoredEvents replaced_;
  std::vector<StreamEvent> events_;
  std::optional<std::int64_t> missed_;
  bool has_caught_up_ = false;
};

}  // namespace mscred::runtime
