#pragma once

#include <algorithm>
#include <cstddef>

namespace mscred::objects {

/// A pixel's edges lie on whole numbers, so a box around a whole image is {0, 0, width, height}.
struct Box {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;

  static Box around(double x, double y, double width, double height) {
    return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
  }
  static Box sized(std::size_t width, std::size_t height) {
    return {0, 0, static_cast<double>(width), static_cast<double>(height)};
  }

  bool operator==(const Box&) const = default;

  double width() const { return right - left; }
  double height() const { return bottom - top; }
  double centre_x() const { return (left + right) / 2; }
  double centre_y() const { return (top + bottom) / 2; }
  double area() const { return std::max(width(), 0.0) * std::max(height(), 0.0); }

  Box scaled(double x, double y) const { return {left * x, top * y, right * x, bottom * y}; }
  Box moved(double x, double y) const { return {left + x, top + y, right + x, bottom + y}; }
  /// From fractions of `frame` to the units of `frame`.
  Box placed_in(const Box& frame) const {
    return scaled(frame.width(), frame.height()).moved(frame.left, frame.top);
  }
  Box within(const Box& other) const {
    return {std::max(left, other.left), std::max(top, other.top), std::min(right, other.right),
            std::min(bottom, other.bottom)};
  }
  Box hull(const Box& other) const {
    return {std::min(left, other.left), std::min(top, other.top), std::max(right, other.right),
            std::max(bottom, other.bottom)};
  }
};

/// Intersection over union.
inline double iou(const Box& a, const Box& b) {
  const double shared = a.within(b).area();
  return shared > 0 ? shared / (a.area() + b.area() - shared) : 0;
}

struct Object {
  std::size_t label = 0;  ///< its class's number
  Box box;
  double confidence = 1;

  bool operator==(const Object&) const = default;
};

}  // namespace mscred::objects
