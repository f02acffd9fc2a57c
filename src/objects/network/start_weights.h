#pragma once

#include "objects/network/architecture.h"
#include "objects/network/named_tensors.h"

namespace mscred::objects {

/// YOLOv8 weights that were trained earlier, with their norms apart or folded.
class StartWeights {
 public:
  /// Both throw `InputError` for those of another network.
  StartWeights(NamedTensors tensors, std::string source);
  /// Leaves the branches for classes as they are if those were made for another number of them.
  /// Returns whether it took all.
  bool copy_into(std::span<float> weights, const ParameterLayout& layout) const;

  Variant variant() const { return variant_; }

 private:
  NamedTensors tensors_;
  std::string source_;
  Variant variant_ = Variant::n;
};

}  // namespace mscred::objects
