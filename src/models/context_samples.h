#pragma once

#include <array>
#include <span>
#include <vector>

namespace mscred {

/// Rows from which each signal is to be expected by the others. A signal has one column, and an
/// angle two. A row's features are its columns, and then their averages over each of `kRows`.
struct ContextSamples {
  static constexpr std::array<float, 2> kRows{4, 16};
  static constexpr std::size_t kFeaturesPerColumn = 1 + kRows.size();

  std::vector<std::size_t> owners;  ///< each column's signal
  std::vector<float> features;      ///< in the order of time

  std::size_t width() const { return kFeaturesPerColumn * owners.size(); }
  std::size_t count() const { return features.size() / width(); }
  std::span<const float> row(std::size_t index) const {
    return std::span(features).subspan(index * width(), width());
  }
};

}  // namespace mscred
