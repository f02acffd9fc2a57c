#include "nn/parameters.h"

#include <algorithm>
#include <cmath>

namespace mscred {
namespace {

/// Calls visit(index in the flat vector, index in PyTorch's tensor) for every element.
template <class Visit>
void for_each_element(const ParameterSpec& spec, const Visit& visit) {
  const size_t taps = spec.is_filter ? spec.shape[0] * spec.shape[1] : 1;
  const size_t inputs = spec.shape[2];
  const size_t outputs = spec.shape.size() / (taps * inputs);
  size_t flat = spec.offset;
  for (size_t tap = 0; tap < taps; ++tap) {
    for (size_t in = 0; in < inputs; ++in) {
      for (size_t out = 0; out < outputs; ++out) visit(flat++, (out * inputs + in) * taps + tap);
    }
  }
}

}  // namespace

void ParameterLayout::add_convolution(const std::string& name, const ConvShape& shape,
                                      size_t bias_channels) {
  const size_t fan_in = shape.taps() * shape.in_channels;
  specs_.push_back({name + ".weight", shape.weights(), true, fan_in, size_});
  size_ += shape.weights().size();
  if (bias_channels == 0) return;
  specs_.push_back({name + ".bias", {bias_channels}, false, fan_in, size_});
  size_ += bias_channels;
}

const ParameterSpec* ParameterLayout::find(const std::string& name) const {
  const auto found = std::ranges::find(specs_, name, &ParameterSpec::name);
  return found == specs_.end() ? nullptr : &*found;
}

std::vector<float> ParameterLayout::initial_weights(Random random) const {
  std::vector<float> weights(size_);
  for (const ParameterSpec& spec : specs_) {
    const double bound = 1 / std::sqrt(static_cast<double>(spec.fan_in));
    for (float& weight : std::span(weights).subspan(spec.offset, spec.shape.size())) {
      weight = static_cast<float>(random.uniform(-bound, bound));
    }
  }
  return weights;
}

std::vector<size_t> torch_shape(const ParameterSpec& spec) {
  if (!spec.is_filter) return {spec.shape[0]};
  return {spec.shape[3], spec.shape[2], spec.shape[0], spec.shape[1]};
}

std::vector<float> to_torch(const ParameterSpec& spec, std::span<const float> flat) {
  std::vector<float> tensor(spec.shape.size());
  for_each_element(spec, [&](size_t ours, size_t theirs) { tensor[theirs] = flat[ours]; });
  return tensor;
}

void from_torch(const ParameterSpec& spec, std::span<const float> tensor, std::span<float> flat) {
  for_each_element(spec, [&](size_t ours, size_t theirs) { flat[ours] = tensor[theirs]; });
}

}  // namespace mscred
