#include "objects/images/image.h"

#include <cmath>
#include <numeric>

namespace mscred::objects {
namespace {

/// For each new pixel of a line, the old ones that it averages: a triangle as wide as the larger
/// of the two pixels, so that a small bright object cannot fall between the samples.
struct Triangles {
  Triangles(size_t from, size_t to) {
    const double step = static_cast<double>(from) / static_cast<double>(to);
    const double reach = std::max(step, 1.0);
    length = std::min(from, static_cast<size_t>(std::ceil(2 * reach)));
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

  size_t length;
  std::vector<size_t> firsts;
  std::vector<float> weights;
};

}  // namespace

Image scaled_part(const Image& image, size_t first, size_t columns, size_t side, size_t new_side) {
  const auto scaled = [&](size_t size) {
    return std::max<size_t>((size * new_side + side / 2) / side, 1);
  };
  Image result{scaled(columns), scaled(image.height)};
  const Triangles across(columns, result.width);
  const Triangles down(image.height, result.height);
  // With a value to spare, so that a pixel is one vector of four.
  std::vector<float> line(columns * kColours + 1);
  for (size_t y = 0; y < result.height; ++y) {
    std::ranges::fill(line, 0.0F);
    for (size_t tap = 0; tap < down.length; ++tap) {
      const float weight = down.weights[y * down.length + tap];
      const std::uint8_t* old = image.row(down.firsts[y] + tap) + first * kColours;
      float* __restrict sums = line.data();
      for (size_t i = 0; i < columns * kColours; ++i)
        sums[i] += weight * static_cast<float>(old[i]);
    }
    std::uint8_t* to = result.row(y);
    for (size_t x = 0; x < result.width; ++x) {
      std::array<float, kColours + 1> sums{0.5F, 0.5F, 0.5F, 0.5F};
      for (size_t tap = 0; tap < across.length; ++tap) {
        const float* old = &line[(across.firsts[x] + tap) * kColours];
#pragma omp simd
        for (size_t i = 0; i < kColours + 1; ++i)
          sums[i] += across.weights[x * across.length + tap] * old[i];
      }
      for (size_t i = 0; i < kColours; ++i) *to++ = static_cast<std::uint8_t>(sums[i]);
    }
  }
  return result;
}

}  // namespace mscred::objects
