#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <stdexcept>
#include <type_traits>

namespace mscred {

using std::size_t;

constexpr size_t ceil_div(size_t value, size_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr size_t round_up(size_t value, size_t multiple) {
  return ceil_div(value, multiple) * multiple;
}

enum class ElementType : std::uint8_t { f32, f64, i32 };

constexpr size_t element_bytes(ElementType type) {
  return type == ElementType::f64 ? 8 : 4;
}

template <class T>
constexpr ElementType element_type_of() {
  if constexpr (std::is_same_v<T, float>) {
    return ElementType::f32;
  } else if constexpr (std::is_same_v<T, double>) {
    return ElementType::f64;
  } else {
    static_assert(std::is_same_v<T, std::int32_t>);
    return ElementType::i32;
  }
}

/// The extents of a dense row-major tensor of up to four axes.
class Shape {
 public:
  Shape() = default;
  Shape(std::initializer_list<size_t> extents) {
    if (extents.size() > extents_.size()) throw std::logic_error("a shape has at most four axes");
    std::ranges::copy(extents, extents_.begin());
  }

  size_t operator[](size_t axis) const { return extents_[axis]; }
  size_t size() const { return extents_[0] * item_size(); }
  /// Elements in one item along the first axis.
  size_t item_size() const { return extents_[1] * extents_[2] * extents_[3]; }

  Shape with_items(size_t count) const {
    Shape shape = *this;
    shape.extents_[0] = count;
    return shape;
  }

 private:
  std::array<size_t, 4> extents_{0, 1, 1, 1};
};

/// A dense tensor in memory that something else owns, on the host or on a device.
/// A default view is empty, which operations read as "absent".
template <class Byte>
class BasicView {
 public:
  BasicView() = default;
  BasicView(Byte* data, ElementType type, Shape shape) : data_(data), type_(type), shape_(shape) {}
  template <class Other>
    requires std::is_convertible_v<Other*, Byte*>
  BasicView(const BasicView<Other>& other) : BasicView(other.data(), other.type(), other.shape()) {}

  Byte* data() const { return data_; }
  ElementType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  size_t items() const { return shape_[0]; }
  size_t size() const { return shape_.size(); }
  size_t bytes() const { return size() * element_bytes(type_); }
  bool empty() const { return size() == 0; }

  /// `count` items along the first axis.
  BasicView slice(size_t first, size_t count) const {
    if (first + count > items()) throw std::logic_error("a slice leaves its tensor");
    return {data_ + first * shape_.item_size() * element_bytes(type_), type_,
            shape_.with_items(count)};
  }
  BasicView first(size_t count) const { return slice(0, count); }

  BasicView reshaped(Shape shape) const {
    if (shape.size() != size()) throw std::logic_error("a reshape changes a tensor's size");
    return {data_, type_, shape};
  }

  /// The elements, or null when the view is empty.
  template <class T>
  auto* as() const {
    using Element = std::conditional_t<std::is_const_v<Byte>, const T, T>;
    if (empty()) return static_cast<Element*>(nullptr);
    if (type_ != element_type_of<T>()) throw std::logic_error("a tensor has another element type");
    return reinterpret_cast<Element*>(data_);
  }

 private:
  Byte* data_ = nullptr;
  ElementType type_ = ElementType::f32;
  Shape shape_;
};

using View = BasicView<std::byte>;
using ConstView = BasicView<const std::byte>;

/// A flat view of a vector, array or span on the host.
template <class Range>
auto host_view(Range&& range) {
  const std::span values(range);
  using Element = typename decltype(values)::element_type;
  using Byte = std::conditional_t<std::is_const_v<Element>, const std::byte, std::byte>;
  return BasicView<Byte>(reinterpret_cast<Byte*>(values.data()),
                         element_type_of<std::remove_const_t<Element>>(), {values.size()});
}

}  // namespace mscred
