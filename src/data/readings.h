#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "data/time/timeline.h"

namespace mscred {

/// What one file holds of a channel: a value, or NaN, for each time of a clock.
struct Piece {
  std::size_t clock = 0;
  std::vector<double> values;
};

/// A column or a series of a long file, through all the files.
struct Channel {
  std::string name;
  std::string unit;
  std::vector<Piece> pieces;                               ///< oldest first
  std::optional<std::pair<std::int64_t, double>> earlier;  ///< the last reading that --from cut off

  /// Its readings, oldest first.
  std::vector<double> values() const;
  std::size_t cells() const {
    std::size_t count = 0;
    for (const Piece& piece : pieces) count += piece.values.size();
    return count;
  }
};

struct SkippedColumn {
  std::string name;
  std::string reason;
};

/// What the files hold, each value at its own time.
struct Readings {
  std::string source;  ///< what messages call it: the files' names
  TimeKind kind = TimeKind::row_number;
  /// Each is in order, and may repeat a time. Row numbers count as plain numbers.
  std::vector<std::vector<std::int64_t>> clocks;
  std::vector<Channel> signals;
  std::vector<Channel> switches;  ///< the column of each --off-when
  Channel labels;

  std::vector<std::string> long_columns;           ///< as in `Alignment`
  std::map<std::string, std::int64_t> good_codes;  ///< likewise
  std::size_t lines = 0;                           ///< of data
  std::vector<std::string> forms;                  ///< how each file was read
  std::vector<SkippedColumn> skipped;
  std::vector<std::string> notes;
  bool was_in_order = true;  ///< Only `read_file` tells.

  std::int64_t first() const;
  std::int64_t last() const;

  /// Calls visit(time, value) for each reading, until that returns false.
  template <class Visit>
  bool all_of(const Channel& channel, const Visit& visit) const {
    for (const auto& [clock, values] : channel.pieces) {
      const std::int64_t* time = clocks[clock].data();
      for (std::size_t row = 0; row < values.size(); ++row) {
        if (!std::isnan(values[row]) && !visit(time[row], values[row])) return false;
      }
    }
    return true;
  }

  /// Drops all before `from` and after `to`.
  void keep_between(std::int64_t from, std::int64_t to);
};

}  // namespace mscred
