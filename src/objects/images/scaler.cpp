#include "objects/images/scaler.h"

#include <cmath>
#include <numeric>

namespace mscred::objects {
namespace {

size_t scaled(size_t size, size_t side, size_t new_side) {
  return std::max<size_t>((size * new_side + side / 2) / side, 1);
}

}  // namespace

Scaler::Triangles::Triangles(size_t from, size_t to)
    : length(std::min(from, ceil_div(2 * std::max(from, to), to))) {
  const double step = static_cast<double>(from) / static_cast<double>(to);
  const double reach = std::max(step, 1.0);
  for (size_t pixel = 0; pixel < to; ++pixel) {
    const double centre = (static_cast<double>(pixel) + 0.5) * step - 0.5;
    firsts.push_back(
        std::min(static_cast<size_t>(std::max(centre - reach + 1, 0.0)), from - length));
    for (size_t old = firsts.back(); old < firsts.back() + length; ++old)
      weights.push_back(
          static_cast<float>(std::max(reach - std::abs(static_cast<double>(old) - centre), 0.0)));
    const std::span own = std::span(weights).last(length);
    const float total = std::accumulate(own.begin(), own.end(), 0.0F);
    for (float& weight : own) weight /= total;
  }
}

Scaler::Scaler(size_t width, size_t height, size_t side, size_t new_side)
    : row_values_(width * kColours),
      result_{scaled(width, side, new_side), scaled(height, side, new_side)},
      across_(width, result_.width),
      down_(height, result_.height) {}

void Scaler::add_row(const std::uint8_t* row) {
  const size_t count = row_values_;
  for (size_t y = finished_; y < result_.height && down_.firsts[y] <= added_; ++y) {
    // With a value to spare, so that a pixel is one vector of four.
    if (y - finished_ == begun_.size()) begun_.emplace_back(count + 1);
    const float weight = down_.weights[y * down_.length + added_ - down_.firsts[y]];
    float* __restrict sums = begun_[y - finished_].data();
    for (size_t i = 0; i < count; ++i) sums[i] += weight * static_cast<float>(row[i]);
  }
  ++added_;
  while (!begun_.empty() && down_.firsts[finished_] + down_.length == added_) finish_row();
}

void Scaler::finish_row() {
  const float* line = begun_.front().data();
  std::uint8_t* to = result_.row(finished_++);
  const size_t taps = across_.length;
  const float* weights = across_.weights.data();
  for (const size_t first : across_.firsts) {
    std::array<float, kColours + 1> sums{0.5F, 0.5F, 0.5F, 0.5F};
    for (size_t tap = 0; tap < taps; ++tap, ++weights) {
      const float* old = line + (first + tap) * kColours;
#pragma omp simd
      for (size_t i = 0; i < kColours + 1; ++i) sums[i] += *weights * old[i];
    }
    for (size_t i = 0; i < kColours; ++i) *to++ = static_cast<std::uint8_t>(sums[i]);
  }
  begun_.pop_front();
}

}  // namespace mscred::objects
