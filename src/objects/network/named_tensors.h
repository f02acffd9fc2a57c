#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace mscred::objects {

struct NamedTensor {
  std::vector<std::size_t> shape;
  std::vector<float> values;
};

using NamedTensors = std::map<std::string, NamedTensor>;

/// The floating-point tensors of a safetensors or an ONNX file, whatever wrote it. Throws
/// `InputError`, which begins with `source`.
NamedTensors read_named_tensors(std::string_view bytes, const std::string& source);

}  // namespace mscred::objects
