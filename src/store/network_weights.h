#pragma once

// A network's weights in a tensor file, with PyTorch's names, shapes and order.

#include "nn/parameters.h"
#include "store/tensor_file.h"

namespace mscred {

inline void put_weights(TensorFile& file, const std::string& prefix, const ParameterLayout& layout,
                        std::span<const float> weights) {
  for (const ParameterSpec& spec : layout.specs())
    file.put(prefix + spec.name, to_torch(spec, weights), torch_shape(spec));
}

inline std::vector<float> get_weights(const TensorFile& file, const std::string& prefix,
                                      const ParameterLayout& layout) {
  std::vector<float> weights(layout.size());
  for (const ParameterSpec& spec : layout.specs())
    from_torch(spec, file.get<float>(prefix + spec.name, torch_shape(spec)), weights);
  return weights;
}

}  // namespace mscred
