#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "data/feed/sample_batch.h"

namespace mscred {

/// How far each signal's readings usually come behind the rest of their feed.
class SignalLags {
 public:
  /// `head` is the feed's newest time before these samples, which are in order. Those after `until`
  /// may be wrongly dated, and are passed over.
  void add(std::span<const Sample> samples, std::optional<std::int64_t> head, std::int64_t until);
  /// Likewise, for samples that say nothing of lags.
  void note_newest(std::span<const Sample> samples);
  /// For a feed that has gone back to that time.
  void forget_after(std::int64_t time);

  /// In ticks, with a margin; 0 for a signal that comes on time.
  double wait(std::size_t signal) const;
  std::optional<std::int64_t> newest(std::size_t signal) const;
  /// The time up to which this signal has come, or is overdue. One that lags by more than `longest`
  /// is not waited for.
  std::int64_t complete_until(std::size_t signal, std::int64_t head, double longest) const;

  /// Whether a signal has begun to lag since the last `serialize`.
  bool changed() const { return changed_; }
  void serialize(StateArchive& archive);

 private:
  struct Lag {
    std::optional<std::int64_t> newest;
    std::int64_t head = 0;  ///< the feed's, when it last came
    double last = 0;
    double usual = 0;
  };

  void note_delivery(Lag& lag, std::int64_t time, std::optional<std::int64_t> head);

  std::vector<Lag> lags_;
  bool changed_ = false;
};

}  // namespace mscred
