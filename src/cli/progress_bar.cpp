#include "cli/progress_bar.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>

#include "core/text.h"

namespace mscred::cli {
namespace {

constexpr size_t kCells = 20;
constexpr std::chrono::milliseconds kRedrawInterval{100};

/// A line that wraps cannot be drawn over.
size_t usable_columns() {
  constexpr size_t kUsual = 80;
  winsize size{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  return (size.ws_col > 1 ? size.ws_col : kUsual) - 1;
}

}  // namespace

ProgressBar::ProgressBar(const Console& console)
    : quiet_(console.quiet), drawn_(!console.quiet && isatty(STDERR_FILENO) == 1) {}

void ProgressBar::show(size_t done, size_t total, std::string_view detail) {
  const Clock::time_point now = Clock::now();
  if (!first_) first_ = {now, done};
  if (done > first_->done) {
    const std::chrono::duration<double> spent = now - first_->time;
    const double pace = spent.count() / static_cast<double>(done - first_->done);
    time_left_ = fmt::format("about {} left",
                             duration_text(std::ceil(pace * static_cast<double>(total - done))));
  }
  if (!drawn_ || now - shown_ < kRedrawInterval) return;
  shown_ = now;
  const std::string line =
      fmt::format("[{:-<{}}] {:3}%  {}  {}", std::string(kCells * done / total, '#'), kCells,
                  100 * done / total, detail, time_left_);
  std::fprintf(stderr, "\r%s\x1b[K", printable(line, usable_columns()).c_str());
}

void ProgressBar::keep(std::string_view line) {
  clear();
  shown_ = {};
  if (!quiet_) std::fputs(fmt::format("{}\n", line).c_str(), stderr);
}

void ProgressBar::clear() const {
  if (drawn_) std::fputs("\r\x1b[K", stderr);
}

}  // namespace mscred::cli
