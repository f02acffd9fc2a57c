#include "export/onnx_graph.h"

#include <onnx.pb.h>
#include <nlohmann/json.hpp>

#include <bit>
#include <limits>
#include <numeric>

#include "core/text.h"
#include "core/version.h"
#include "mscred/error.h"

namespace mscred {
namespace {

using Value = OnnxGraph::Value;
using Sizes = OnnxGraph::Sizes;
using Words = OnnxGraph::Words;
using Type = OnnxGraph::Type;

// The oldest versions that have what we need, so that old runtimes open the file too.
constexpr int kIrVersion = 7;
constexpr int kMlOpset = 2;
constexpr const char* kMlDomain = "ai.onnx.ml";

void declare(const OnnxGraph::Port& port, onnx::ValueInfoProto& info) {
  info.set_name(port.name);
  onnx::TypeProto::Tensor& tensor = *info.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(static_cast<int>(port.type));
  tensor.mutable_shape()->add_dim()->set_dim_param("batch");
  for (const size_t size : port.item)
    tensor.mutable_shape()->add_dim()->set_dim_value(static_cast<std::int64_t>(size));
}

void import_operators(onnx::ModelProto& model, const char* domain, int version) {
  for (const onnx::OperatorSetIdProto& imported : model.opset_import()) {
    if (imported.domain() == domain) return;
  }
  onnx::OperatorSetIdProto& operators = *model.add_opset_import();
  operators.set_domain(domain);
  operators.set_version(version);
}

onnx::TensorProto& add_tensor(onnx::ModelProto& model, const Value& name, Type type,
                              const Sizes& shape) {
  onnx::TensorProto& tensor = *model.mutable_graph()->add_initializer();
  tensor.set_name(name);
  tensor.set_data_type(static_cast<int>(type));
  for (const size_t size : shape) tensor.add_dims(static_cast<std::int64_t>(size));
  return tensor;
}

template <class Number>
Value add_numbers(onnx::ModelProto& model, Value name, Type type, const Sizes& shape,
                  std::span<const Number> values) {
  static_assert(std::endian::native == std::endian::little);
  add_tensor(model, name, type, shape).set_raw_data(values.data(), values.size_bytes());
  return name;
}

void fill(onnx::AttributeProto& attribute, size_t value) {
  attribute.set_type(onnx::AttributeProto::INT);
  attribute.set_i(static_cast<std::int64_t>(value));
}

void fill(onnx::AttributeProto& attribute, float value) {
  attribute.set_type(onnx::AttributeProto::FLOAT);
  attribute.set_f(value);
}

void fill(onnx::AttributeProto& attribute, std::string_view text) {
  attribute.set_type(onnx::AttributeProto::STRING);
  attribute.set_s(std::string(text));
}

void fill(onnx::AttributeProto& attribute, const Sizes& values) {
  attribute.set_type(onnx::AttributeProto::INTS);
  for (const size_t value : values) attribute.add_ints(static_cast<std::int64_t>(value));
}

void fill(onnx::AttributeProto& attribute, const Words& values) {
  attribute.set_type(onnx::AttributeProto::STRINGS);
  for (const std::string& value : values) attribute.add_strings(value);
}

onnx::NodeProto& last_node(onnx::ModelProto& model) {
  return *model.mutable_graph()->mutable_node(model.graph().node_size() - 1);
}

}  // namespace

OnnxGraph::OnnxGraph(const std::string& name) : model_(std::make_unique<onnx::ModelProto>()) {
  model_->set_ir_version(kIrVersion);
  model_->set_producer_name("mscred");
  model_->set_producer_version(std::string(program_version()));
  model_->mutable_graph()->set_name(name);
  import_operators(*model_, "", kOpset);
  describe("network", name);
}

OnnxGraph::OnnxGraph(OnnxGraph&& other) noexcept = default;
OnnxGraph::~OnnxGraph() = default;

Value OnnxGraph::input(const Port& port) {
  declare(inputs_.emplace_back(port), *model_->mutable_graph()->add_input());
  return port.name;
}

void OnnxGraph::output(const Port& port, const Value& value) {
  add("Identity", {value});
  last_node(*model_).set_output(0, port.name);
  declare(outputs_.emplace_back(port), *model_->mutable_graph()->add_output());
}

void OnnxGraph::describe(const std::string& key, const std::string& text) {
  onnx::StringStringEntryProto& entry = *model_->add_metadata_props();
  entry.set_key(key);
  entry.set_value(text);
}

void OnnxGraph::describe(const std::string& key, const Words& list) {
  describe(key, nlohmann::json(list).dump());
}

Value OnnxGraph::floats(std::span<const float> values, const Sizes& shape) {
  return add_numbers(*model_, fresh_name("floats"), Type::float32, shape, values);
}

Value OnnxGraph::doubles(std::span<const double> values) {
  return add_numbers(*model_, fresh_name("doubles"), Type::float64, {values.size()}, values);
}

Value OnnxGraph::indices(const Sizes& values, const Sizes& shape) {
  const std::vector<std::int64_t> wide(values.begin(), values.end());
  return add_numbers(*model_, fresh_name("indices"), Type::int64, shape, std::span(wide));
}

Value OnnxGraph::strings(const Words& values) {
  onnx::TensorProto& tensor =
      add_tensor(*model_, fresh_name("strings"), Type::string, {values.size()});
  for (const std::string& value : values) tensor.add_string_data(value);
  return tensor.name();
}

Value OnnxGraph::scalar(double value) {
  return floats(std::vector{static_cast<float>(value)}, {});
}

Value OnnxGraph::weights(const std::string& name, std::span<const float> values,
                         const Sizes& shape) {
  if (is_listed(weight_names_, name)) return name;
  return add_numbers(*model_, weight_names_.emplace_back(name), Type::float32, shape, values);
}

Value OnnxGraph::add(const char* operation, const std::vector<Value>& inputs,
                     const std::vector<Attribute>& attributes) {
  onnx::NodeProto& node = *model_->mutable_graph()->add_node();
  node.set_op_type(operation);
  node.set_name(fresh_name(operation));
  for (const Value& input : inputs) node.add_input(input);
  node.add_output(node.name());
  for (const Attribute& given : attributes) {
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(given.name);
    std::visit([&](const auto& value) { fill(attribute, value); }, given.value);
  }
  return node.name();
}

Value OnnxGraph::look_up(const Value& value, const Words& words) {
  Sizes places(words.size());
  std::iota(places.begin(), places.end(), 0);
  Value found =
      add("LabelEncoder", {value},
          {{"keys_strings", words}, {"values_int64s", places}, {"default_int64", words.size()}});
  last_node(*model_).set_domain(kMlDomain);
  import_operators(*model_, kMlDomain, kMlOpset);
  return found;
}

std::vector<Value> OnnxGraph::split(const Value& value, size_t parts) {
  std::vector<Value> results{add("Split", {value}, {{"axis", size_t{1}}})};
  while (results.size() < parts)
    last_node(*model_).add_output(results.emplace_back(fresh_name("Split")));
  return results;
}

Value OnnxGraph::reshape(const Value& value, const Sizes& item) {
  std::vector<std::int64_t> shape{-1};
  shape.insert(shape.end(), item.begin(), item.end());
  return add("Reshape", {value, add_numbers<std::int64_t>(*model_, fresh_name("shape"), Type::int64,
                                                          {shape.size()}, shape)});
}

Value OnnxGraph::highest(const Value& value, size_t count) {
  Value values = add("TopK", {value, indices({count})}, {{"axis", size_t{1}}});
  last_node(*model_).add_output(fresh_name("places"));
  return values;
}

const std::string& OnnxGraph::name() const {
  return model_->graph().name();
}

std::string OnnxGraph::bytes() const {
  if (model_->ByteSizeLong() > std::numeric_limits<int>::max())
    throw InputError("an ONNX file holds at most 2 GB. Train a narrower network.");
  return model_->SerializeAsString();
}

}  // namespace mscred
