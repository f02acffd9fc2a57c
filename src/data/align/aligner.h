#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/memento.h"
#include "data/align/alignment.h"
#include "data/align/condition.h"

namespace mscred {

/// Two times can be further apart than 64 bits hold.
using WideTicks = __int128_t;

/// The most empty rows that are no outage: they leave half of the signals with a recent reading.
std::size_t longest_bridge(const Alignment& alignment);

inline constexpr std::size_t kTimesThatShowAGrid = 4;

/// The times that rows are stamped with.
struct Grid {
  std::int64_t origin = 0;
  std::int64_t step = 1;

  /// Through the first times if they agree on one, as a logger's do that ticks at half past the
  /// minute. Otherwise through round times. `ticks` are in order.
  static Grid through(std::span<const std::int64_t> ticks, std::int64_t step);

  /// The row stamped T covers (T - step, T].
  WideTicks row_time(std::int64_t time) const;
};

/// Turns readings, as they arrive, into one row for each step.
class Aligner {
 public:
  /// `values` has each signal's mean over the step, or NaN if it had no reading. A signal that is
  /// held goes on from its last reading, so if that is not the mean, the next empty step has it.
  using Sink = std::function<void(std::int64_t time, std::span<const double> values, RowState)>;

  Aligner(const Alignment& alignment, Grid grid, Sink sink);

  /// Closes all steps before the one that holds `time`, and returns that one's end.
  std::int64_t move_to(std::int64_t time);
  /// Starts after the row stamped `time`, which is not reported.
  void skip_to(std::int64_t time) { end_ = time; }
  /// A reading within the open step. The inputs are the signals, then each condition's column.
  void add(std::size_t input, std::int64_t time, double value);
  /// Closes the open step, if there is one.
  void close();
  void remember(Memento& memento);

 private:
  struct Reading {
    std::int64_t time = 0;
    double value = 0;
  };
  struct Total {
    bool counts = false;
    std::optional<Reading> last;
    std::optional<Reading> before_reset;  ///< while `last` may prove to be a glitch
    double last_rise = 0;
  };
  struct Switch {
    Condition condition;
    bool met = false;  ///< by the last reading
  };

  void add_level(std::size_t signal, double value);
  void add_total(std::size_t signal, std::int64_t time, double value);
  RowState next_state();

  Grid grid_;
  Sink sink_;
  std::size_t bridged_rows_;
  std::size_t grace_rows_;
  std::vector<double> means_;
  std::vector<double> counts_;
  std::vector<double> latest_;
  std::vector<std::size_t> held_;  ///< the signals that usually have empty steps
  std::vector<Total> totals_;
  std::vector<Switch> switches_;
  std::optional<WideTicks> end_;  ///< of the open step, or else of the last one
  bool open_ = false;
  bool stopped_in_step_ = false;
  std::size_t grace_left_ = 0;
};

}  // namespace mscred
