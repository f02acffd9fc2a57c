#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "data/timeline.h"

namespace mscred {

inline bool is_blank(std::span<const double> row) {
  return std::ranges::all_of(row, [](double value) { return std::isnan(value); });
}

/// Signals sampled together, oldest row first.
struct Series {
  std::string source;  ///< what messages call it: the files' names
  std::vector<std::string> names;
  std::vector<double> values;  ///< [rows, signals]; finite, or NaN where a value is missing
  Timeline times;
  std::vector<std::string> notes;  ///< what the user should know about how it was read

  std::size_t signals() const { return names.size(); }
  std::size_t rows() const { return names.empty() ? 0 : values.size() / names.size(); }
  double at(std::size_t row, std::size_t signal) const { return values[row * signals() + signal]; }
  std::span<const double> slice(std::size_t first_row, std::size_t count) const {
    return std::span(values).subspan(first_row * signals(), count * signals());
  }
  /// One signal's values, without the missing ones.
  std::vector<double> present_values(std::size_t signal) const {
    std::vector<double> present;
    for (std::size_t row = 0; row < rows(); ++row) {
      if (!std::isnan(at(row, signal))) present.push_back(at(row, signal));
    }
    return present;
  }
};

}  // namespace mscred
