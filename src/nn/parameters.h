#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/random.h"
#include "kernels/engine.h"

namespace mscred {

/// One named tensor of weights: a filter [k, k, in, out] or a bias [channels].
struct ParameterSpec {
  std::string name;
  Shape shape;
  bool is_filter = false;
  size_t fan_in = 1;
  size_t offset = 0;  ///< in the flat vector of all weights
};

/// Lays a model's tensors end to end, so that an optimiser step is a single operation.
class ParameterLayout {
 public:
  /// Adds `name`.weight, and `name`.bias if `bias_channels` is not 0.
  void add_convolution(const std::string& name, const ConvShape& shape, size_t bias_channels);

  const std::vector<ParameterSpec>& specs() const { return specs_; }
  /// Null if there is none.
  const ParameterSpec* find(const std::string& name) const;
  size_t size() const { return size_; }

  /// Uniform within 1 / sqrt(fan in), as PyTorch starts its convolutions.
  std::vector<float> initial_weights(Random random) const;

 private:
  std::vector<ParameterSpec> specs_;
  size_t size_ = 0;
};

/// A model's weights on a back end, and in training their gradient.
struct Parameters {
  ParameterLayout layout;
  View values;
  View gradient;
};

/// PyTorch's shape for a tensor: filters are [out, in, k, k].
std::vector<size_t> torch_shape(const ParameterSpec& spec);
/// Takes one tensor out of the flat vector, in PyTorch's order.
std::vector<float> to_torch(const ParameterSpec& spec, std::span<const float> flat);
void from_torch(const ParameterSpec& spec, std::span<const float> tensor, std::span<float> flat);

}  // namespace mscred
