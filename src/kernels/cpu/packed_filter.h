#pragma once

#include <vector>

#include "kernels/backend.h"
#include "kernels/cpu/gather_plan.h"
#include "kernels/cpu/launch.h"

namespace mscred::cpu {

/// A filter as the CPU applies it: for each direction a gather plan and the weights in panels.
class PackedFilter final : public Filter {
 public:
  struct Direction {
    GatherPlan plan;
    PackedMatrix matrix;
    Memory panels;
  };

  PackedFilter(const ConvShape& shape, const Backend& backend, const Launch& launch);

  void load(const Launch& launch, ConstView weights);

  size_t workspace_bytes() const override { return workspace_bytes_; }
  const Direction& direction(bool transposed) const { return transposed ? backward_ : forward_; }
  /// For Winograd's method; null where that does not suit.
  const TileTransforms* tiles() const { return tiles_; }
  bool goes_by_tiles(bool transposed) const {
    return tiles_ != nullptr && (!transposed || shape().stride == 1);
  }
  /// For a weight gradient that reads its operands in place; none where packing them pays.
  std::span<const GatherPlan::Strip> strips() const { return strips_; }
  /// A row of zeros as long as either side has channels.
  const float* zeros() const { return zeros_.data(); }
  /// For one with neither: [output pixel, tap] -> the input pixel read, or -1 for padding.
  const std::int32_t* input_pixels() const { return input_pixels_.data(); }

 private:
  Direction forward_;
  Direction backward_;
  const TileTransforms* tiles_;
  std::vector<GatherPlan::Strip> strips_;
  std::vector<float> zeros_;
  std::vector<std::int32_t> input_pixels_;
  size_t workspace_bytes_;
};

inline const PackedFilter& packed(const Filter& filter) {
  return dynamic_cast<const PackedFilter&>(filter);
}

}  // namespace mscred::cpu
