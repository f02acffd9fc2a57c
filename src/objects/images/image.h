#pragma once

#include <cstdint>
#include <vector>

#include "core/view.h"

namespace mscred::objects {

inline constexpr size_t kColours = 3;
/// Of what lies around an image in the network's square.
inline constexpr float kBackground = 114.0F / 255;

/// Red, green and blue, row by row.
struct Image {
  size_t width = 0;
  size_t height = 0;
  std::vector<std::uint8_t> pixels = std::vector<std::uint8_t>(width * height * kColours);

  std::uint8_t* row(size_t y) { return pixels.data() + y * width * kColours; }
  const std::uint8_t* row(size_t y) const { return pixels.data() + y * width * kColours; }
};

}  // namespace mscred::objects
