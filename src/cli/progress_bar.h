#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "cli/console.h"

namespace mscred::cli {

/// A line on standard error with the share done and the time left. It is drawn only on a terminal.
class ProgressBar {
 public:
  explicit ProgressBar(const Console& console);
  ~ProgressBar() { clear(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void show(size_t done, size_t total, std::string_view detail);
  /// Prints a line that stays, above the bar. It reaches logs too.
  void keep(std::string_view line);
  /// "about 12 s left", or nothing while that is unknown.
  const std::string& time_left() const { return time_left_; }

 private:
  using Clock = std::chrono::steady_clock;
  struct Mark {
    Clock::time_point time;
    size_t done = 0;
  };

  void clear() const;

  bool quiet_;
  bool drawn_;
  std::optional<Mark> first_;  ///< The pace counts from here, as a resumed run starts part-way.
  Clock::time_point shown_;
  std::string time_left_;
};

}  // namespace mscred::cli
