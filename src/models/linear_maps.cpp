#include "models/linear_maps.h"

#include <algorithm>
#include <array>

#include "core/vectorised.h"

namespace mscred {

namespace {

constexpr std::size_t kLanes = 8;

/// Some vectors of outputs at a time, which stay in registers. The last ones may overlap.
MSCRED_VECTORISED void apply_in_vectors(const AffineMap& map, std::span<const float> input,
                                        std::span<float> output) {
  constexpr std::size_t kVectors = 4;
  using Vector = float __attribute__((vector_size(kLanes * sizeof(float)), aligned(4), may_alias));
  for (std::size_t first = 0; first < output.size(); first += kVectors * kLanes) {
    std::array<std::size_t, kVectors> starts{};
    Vector sums[kVectors];  // NOLINT(*-avoid-c-arrays): a template would drop the attributes
    for (std::size_t i = 0; i < kVectors; ++i) {
      starts[i] = std::min(first + i * kLanes, output.size() - kLanes);
      sums[i] = *reinterpret_cast<const Vector*>(&map.bias[starts[i]]);
    }
    const float* row = map.weights.data();
    for (const float value : input) {
      for (std::size_t i = 0; i < kVectors; ++i)
        sums[i] += value * *reinterpret_cast<const Vector*>(row + starts[i]);
      row += output.size();
    }
    for (std::size_t i = 0; i < kVectors; ++i)
      *reinterpret_cast<Vector*>(&output[starts[i]]) = sums[i];
  }
}

}  // namespace

void AffineMap::apply(std::span<const float> input, std::span<float> output) const {
  if (output.size() >= kLanes) {
    apply_in_vectors(*this, input, output);
    return;
  }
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
