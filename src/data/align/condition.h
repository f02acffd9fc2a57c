#pragma once

#include <string>
#include <string_view>

namespace mscred {

/// A test of one column, such as rpm<100.
class Condition {
 public:
  /// Throws `InputError` for text that is no such test.
  explicit Condition(std::string_view text);

  const std::string& column() const { return column_; }
  bool holds(double value) const {
    if (value == limit_) return if_equal_;
    return value < limit_ ? if_below_ : if_above_;
  }

 private:
  std::string column_;
  double limit_ = 0;
  bool if_below_ = false;
  bool if_equal_ = false;
  bool if_above_ = false;
};

}  // namespace mscred
