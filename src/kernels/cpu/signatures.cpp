#include <cmath>

#include "kernels/cpu/operators.h"

namespace mscred::cpu {
namespace {

// Sums slide from frame to frame in double precision, where a product of two floats is exact, and
// start afresh after this many frames, so that rounding has no time to drift.
constexpr size_t kSlideFrames = 16;
// A sum that falls this far below its peak has kept about as many digits as a float has.
constexpr double kSafeFall = 1e6;
// Pairs summed at a time, so that the sums live on the stack.
constexpr size_t kColumns = 64;

/// Sums of one signal's products with some others, over a window that moves.
class WindowSums {
 public:
  WindowSums(const SimdKernels& simd, ConstView series, size_t signal, size_t first_column,
             size_t window)
      : simd_(simd),
        series_(series.as<float>()),
        signals_(series.shape()[1]),
        signal_(signal),
        first_column_(first_column),
        columns_(std::min(kColumns, signals_ - first_column)),
        window_(window) {}

  /// The sums over the rows before `stop`.
  std::span<const double> move_to(size_t stop) {
    const bool near = stop_ > 0 && stop >= stop_ && 2 * (stop - stop_) < window_;
    if (!near || !slide_to(stop)) {
      std::fill_n(sums_.begin(), columns_, 0.0);
      std::fill_n(peaks_.begin(), columns_, 0.0);
      add_rows(stop - window_, stop, 1);
    }
    stop_ = stop;
    return {sums_.data(), columns_};
  }

 private:
  /// False if a spike has left the window, and its rounding, or a NaN, has stayed in the sums.
  bool slide_to(size_t stop) {
    for (size_t i = 0; i < columns_; ++i) peaks_[i] = std::max(peaks_[i], std::abs(sums_[i]));
    add_rows(stop_ - window_, stop - window_, -1);
    add_rows(stop_, stop, 1);
    for (size_t i = 0; i < columns_; ++i) {
      if (std::isnan(sums_[i]) || peaks_[i] > kSafeFall * std::abs(sums_[i])) return false;
    }
    return true;
  }

  void add_rows(size_t first, size_t stop, double sign) {
    const float* rows = series_ + first * signals_;
    std::array<double, kColumns> products;
    simd_.sum_products({stop - first, columns_, signals_}, rows + first_column_, rows + signal_,
                       products.data());
    for (size_t i = 0; i < columns_; ++i) sums_[i] += sign * products[i];
  }

  const SimdKernels& simd_;
  const float* series_;
  size_t signals_;
  size_t signal_;
  size_t first_column_;
  size_t columns_;
  size_t window_;
  size_t stop_ = 0;
  std::array<double, kColumns> sums_{};
  std::array<double, kColumns> peaks_{};
};

}  // namespace

void run(const Launch& launch, const Signatures& op) {
  const size_t signals = op.series.shape()[1];
  const size_t frames = op.frames.items();
  launch.threads.for_each(ceil_div(frames, kSlideFrames) * signals, [&](size_t task, size_t) {
    const size_t signal = task % signals;
    const size_t first = task / signals * kSlideFrames;
    for (size_t column = 0; column < signals; column += kColumns) {
      for (size_t scale = 0; scale < kScales; ++scale) {
        WindowSums sums(launch.simd, op.series, signal, column, op.windows[scale]);
        const double share = 1 / static_cast<double>(op.windows[scale]);
        for (size_t frame = first; frame < std::min(frames, first + kSlideFrames); ++frame) {
          size_t at = ((frame * signals + signal) * signals + column) * kScales + scale;
          float* cells = op.frames.as<float>();
          for (const double sum : sums.move_to(index_at(op.ends, frame) + 1)) {
            cells[at] = static_cast<float>(sum * share);
            at += kScales;
          }
        }
      }
    }
  });
}

}  // namespace mscred::cpu
