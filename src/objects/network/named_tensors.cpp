#include "objects/network/named_tensors.h"

#include <protozero/pbf_reader.hpp>

#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

#include "core/refuse.h"
#include "core/text.h"
#include "formats/json/json.h"

namespace mscred::objects {
namespace {

float from_half(std::uint16_t bits) {
  const auto exponent = static_cast<int>(bits >> 10U & 31U);
  const auto fraction = static_cast<float>(bits & 1023U);
  const float size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  return exponent == 31 ? NAN : std::copysign(size, bits > INT16_MAX ? -1.0F : 1.0F);
}

template <class Stored, class Convert>
std::vector<float> converted(std::string_view bytes, const Convert& convert) {
  std::vector<Stored> stored(bytes.size() / sizeof(Stored));
  std::ranges::copy(bytes.substr(0, stored.size() * sizeof(Stored)),
                    reinterpret_cast<char*>(stored.data()));
  return mapped(stored, convert);
}

/// `type` is as safetensors names it.
void add_tensor(const std::string& name, std::vector<size_t> shape, std::string_view type,
                std::string_view bytes, NamedTensors& tensors) {
  NamedTensor tensor{std::move(shape)};
  if (type == "F32") {
    tensor.values = converted<float>(bytes, std::identity());
  } else if (type == "F16") {
    tensor.values = converted<std::uint16_t>(bytes, from_half);
  } else if (type == "BF16") {
    tensor.values = converted<std::uint16_t>(
        bytes, [](std::uint32_t bits) { return std::bit_cast<float>(bits << 16U); });
  } else {
    return;
  }
  if (tensor.values.size() !=
      std::accumulate(tensor.shape.begin(), tensor.shape.end(), size_t{1}, std::multiplies()))
    refuse("{} lacks some of its values", quote(name));
  tensors[name] = std::move(tensor);
}

NamedTensors from_safetensors(std::string_view bytes) {
  std::uint64_t length = 0;
  std::memcpy(&length, bytes.data(), sizeof(length));
  bytes.remove_prefix(sizeof(length));
  if (length > bytes.size()) refuse("it is cut short");
  const nlohmann::json header = nlohmann::json::parse(bytes.substr(0, length));
  bytes.remove_prefix(length);
  NamedTensors tensors;
  size_t unclaimed = bytes.size();
  for (const auto& [name, entry] : header.items()) {
    if (name == "__metadata__") continue;
    const auto [begin, end] = entry.at("data_offsets").get<std::array<size_t, 2>>();
    if (begin > end || end > bytes.size() || end - begin > unclaimed) refuse("it is cut short");
    unclaimed -= end - begin;
    add_tensor(name, entry.at("shape").get<std::vector<size_t>>(),
               entry.at("dtype").get<std::string>(), bytes.substr(begin, end - begin), tensors);
  }
  return tensors;
}

/// The numbers are those of the fields and types in onnx.proto.
void add_initializer(protozero::pbf_reader message, NamedTensors& tensors) {
  using protozero::tag_and_type;
  constexpr auto kBytes = protozero::pbf_wire_type::length_delimited;
  constexpr auto kNumber = protozero::pbf_wire_type::varint;
  const std::map<std::int32_t, std::string_view> types{{1, "F32"}, {10, "F16"}, {16, "BF16"}};
  std::string name;
  std::vector<size_t> shape;
  std::int32_t type = 0;
  protozero::data_view values;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case tag_and_type(1, kNumber):
        shape.push_back(message.get_uint64());
        break;
      case tag_and_type(1, kBytes):
        for (const size_t size : message.get_packed_uint64()) shape.push_back(size);
        break;
      case tag_and_type(2, kNumber):
        type = message.get_int32();
        break;
      case tag_and_type(8, kBytes):
        name = message.get_string();
        break;
      case tag_and_type(4, kBytes):
      case tag_and_type(9, kBytes):
        values = message.get_view();
        break;
      default:
        message.skip();
    }
  }
  if (types.contains(type) && !values.empty())
    add_tensor(name, shape, types.at(type), {values.data(), values.size()}, tensors);
}

NamedTensors from_onnx(std::string_view bytes) {
  constexpr auto kMessage = protozero::pbf_wire_type::length_delimited;
  NamedTensors tensors;
  for (protozero::pbf_reader model(bytes.data(), bytes.size()); model.next(7, kMessage);) {
    for (protozero::pbf_reader graph = model.get_message(); graph.next(5, kMessage);)
      add_initializer(graph.get_message(), tensors);
  }
  return tensors;
}

}  // namespace

NamedTensors read_named_tensors(std::string_view bytes, const std::string& source) {
  if (bytes.starts_with("PK"))
    refuse(
        "{} seems to be PyTorch's own format, which only Python can open. Export it as ONNX or "
        "safetensors.",
        source);
  std::string fault;
  try {
    return bytes.size() > 8 && bytes[8] == '{' ? from_safetensors(bytes) : from_onnx(bytes);
  } catch (const nlohmann::json::exception& error) {
    fault = error.what();
  } catch (const protozero::exception& error) {
    fault = error.what();
  } catch (const InputError& error) {
    fault = error.what();
  }
  refuse("{} is not a model, ONNX or safetensors, or is damaged: {}.", source, printable(fault));
}

}  // namespace mscred::objects
