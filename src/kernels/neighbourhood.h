#pragma once

#include "core/view.h"
#include "kernels/any_device.h"

namespace mscred {

/// How the pixels of a batch of images lie beside each other. They are counted through the batch.
struct Neighbourhood {
  explicit Neighbourhood(const Shape& images)
      : height(images[1]),
        width(images[2]),
        channels(images[3]),
        pixels(images[0] * height * width) {}

  /// Calls visit(other) row by row, for the pixels of the same image within `reach`.
  template <class Visit>
  MSCRED_ON_ANY_DEVICE void around(size_t pixel, size_t reach, const Visit& visit) const {
    // Narrow numbers spare a GPU's registers.
    const auto across = static_cast<unsigned>(width);
    const auto down = static_cast<unsigned>(height);
    const auto far = static_cast<unsigned>(reach);
    const auto own = static_cast<unsigned>(pixel);
    const unsigned y = own / across % down;
    const unsigned x = own % across;
    for (unsigned row = y > far ? y - far : 0; row <= y + far && row < down; ++row) {
      for (unsigned column = x > far ? x - far : 0; column <= x + far && column < across; ++column)
        visit(own + (row - y) * across + column - x);
    }
  }

  /// One of the four pixels that this one becomes in images of twice the height and the width.
  MSCRED_ON_ANY_DEVICE size_t doubled(size_t pixel, size_t corner) const {
    return (2 * (pixel / width) + corner / 2) * 2 * width + 2 * (pixel % width) + corner % 2;
  }

  size_t height;
  size_t width;
  size_t channels;
  size_t pixels;
};

}  // namespace mscred
