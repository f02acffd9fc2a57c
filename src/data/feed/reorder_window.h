#pragma once

#include <optional>
#include <vector>

#include "data/feed/signal_lags.h"

namespace mscred {

/// Holds a feed's samples back for a few steps while an earlier one is missing, or a signal that
/// usually lags. A complete sample in order passes at once.
class ReorderWindow {
 public:
  /// `learnt` is the model's, and must outlive it. With no steps, all pass.
  ReorderWindow(const Alignment& learnt, std::size_t steps) : learnt_(learnt), steps_(steps) {}

  /// Returns those that go on now, in order where the window could put them so.
  std::vector<Sample> add(TimeKind kind, std::vector<Sample> samples);
  /// At the end of the feed.
  std::vector<Sample> release();
  void reset();

  /// Whether it has held or let go of any since the last `serialize`.
  bool changed() const { return changed_; }
  void serialize(StateArchive& archive);

 private:
  void hold(Sample sample);
  bool is_due(const Sample& sample, std::int64_t newest) const;
  void pass_first(std::vector<Sample>& passed);
  double width() const;

  const Alignment& learnt_;
  std::size_t steps_;
  std::vector<Sample> held_;  ///< oldest first
  std::optional<std::int64_t> passed_;
  double last_gap_ = 0;
  SignalLags lags_;
  bool changed_ = false;
};

}  // namespace mscred
