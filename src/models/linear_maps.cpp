#include "models/linear_maps.h"

#include <algorithm>

namespace mscred {

void AffineMap::apply(std::span<const float> input, std::span<float> output) const {
  std::ranges::copy(bias, output.begin());
  const float* row = weights.data();
  for (const float value : input) {
    for (std::size_t i = 0; i < output.size(); ++i) output[i] += value * row[i];
    row += output.size();
  }
}

void ColumnMap::apply(std::span<const float> input, std::span<float> output) const {
  std::ranges::copy(bias, output.begin());
  for (std::size_t first = 0; first < input.size(); first += output.size()) {
    for (std::size_t i = 0; i < output.size(); ++i) {
      output[i] += input[first + i] * weights[first + i];
    }
  }
}

}  // namespace mscred
