#pragma once

#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace mscred::nn {

/// What a network's nodes write themselves to. Only the export layer knows the file format.
class OnnxWriter {
 public:
  using Value = std::string;  ///< a tensor's name
  using Sizes = std::vector<std::size_t>;
  using Words = std::vector<std::string>;

  struct Attribute {
    const char* name;
    std::variant<std::size_t, float, Sizes, Words, std::string_view> value;
  };

  virtual ~OnnxWriter() = default;

  virtual Value add(const char* operation, const std::vector<Value>& inputs,
                    const std::vector<Attribute>& attributes = {}) = 0;
  virtual Value indices(const Sizes& values, const Sizes& shape) = 0;
  virtual Value scalar(double value) = 0;
  /// A tensor with a name, under which it is stored once.
  virtual Value weights(const std::string& name, std::span<const float> values,
                        const Sizes& shape) = 0;
  /// Into equal parts, along axis 1.
  virtual std::vector<Value> split(const Value& value, std::size_t parts) = 0;
  /// The first axis takes what `item` leaves.
  virtual Value reshape(const Value& value, const Sizes& item) = 0;

  Value gather(const Value& value, const Value& places, std::size_t axis) {
    return add("Gather", {value, places}, {{"axis", axis}});
  }
  Value silu(const Value& value) { return add("Mul", {value, add("Sigmoid", {value})}); }
  Value join(const std::vector<Value>& values) {
    return add("Concat", values, {{"axis", std::size_t{1}}});
  }
};

}  // namespace mscred::nn
