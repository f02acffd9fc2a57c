#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace mscred {

/// A table in memory, which is read as a file with these columns would be.
struct Frame {
  struct Times {
    std::vector<std::int64_t> nanoseconds;  ///< since 1970
    bool utc = true;                        ///< false for a wall clock in an unknown zone
  };
  struct Column {
    std::string name;
    /// NaN or an empty text where a value is missing.
    std::variant<std::vector<double>, std::vector<std::string>, Times> values;
  };

  std::vector<Column> columns;
};

/// A table that comes in pieces, so that it need not be held whole. About 100,000 cells suit a
/// piece.
struct Frames {
  /// Gives the next piece, or none at the end. The first may have no rows, but names the columns.
  using Next = std::function<std::optional<Frame>()>;

  std::size_t rows = 0;  ///< of all pieces
  /// Starts at the first piece. The table is read several times, and by any thread.
  std::function<Next()> open;
};

/// CSV, JSON or Excel files, or folders or archives of them.
struct Files {
  std::vector<std::filesystem::path> paths;
};

using Data = std::variant<Frame, Files, Frames>;

using Option = std::variant<std::int64_t, double, std::string, std::vector<std::int64_t>,
                            std::vector<std::string>>;
/// The command line's flags, without their dashes: {{"epochs", 3}, {"false_alarms", "1/week"}}.
using Options = std::map<std::string, Option>;

/// Raised by another thread or a signal handler, it makes long work throw `Interrupted`.
using StopFlag = const std::atomic<bool>*;

}  // namespace mscred
