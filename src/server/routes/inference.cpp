// The Open Inference Protocol, version 2.

#include <charconv>
#include <limits>

#include "core/text.h"
#include "core/version.h"
#include "data/align/align.h"
#include "data/align/condition.h"
#include "data/refuse.h"
#include "formats/json/json_format.h"
#include "sensors/scoring/detection.h"
#include "server/http_error.h"
#include "server/routes/routes.h"
#include "server/streams/upload.h"

namespace mscred::server {
namespace {

constexpr double kAbsent = std::numeric_limits<double>::quiet_NaN();

/// The signals, then those columns of --off-when that are none.
std::vector<std::string> input_columns(const Model& model) {
  std::vector<std::string> columns = model.signals;
  for (const std::string& text : model.alignment.off_when) {
    if (const std::string column = Condition(text).column(); !is_listed(columns, column))
      columns.push_back(column);
  }
  return columns;
}

Json tensor_json(const char* name, const char* type, const std::vector<std::int64_t>& shape) {
  return {{"name", name}, {"datatype", type}, {"shape", shape}};
}

/// `rows` is -1 for any number.
Json output_tensors(const Model& model, std::int64_t rows) {
  return {tensor_json("score", "FP32", {rows}), tensor_json("alarm", "BOOL", {rows}),
          tensor_json("status", "BYTES", {rows}),
          tensor_json("contributions", "FP32", {rows, std::ssize(model.signals)})};
}

Json model_metadata(const std::string& name, const Model& model) {
  const std::vector<std::string> columns = input_columns(model);
  return {{"name", name},
          {"platform", "mscred"},
          {"inputs", Json::array({tensor_json("rows", "FP64", {-1, std::ssize(columns)})})},
          {"outputs", output_tensors(model, -1)},
          {"parameters",
           {{"columns", columns},
            {"threshold", model.threshold()},
            {"warm_up_rows", model.statistics_warm_up_rows()}}}};
}

std::vector<double> json_numbers(const Json& data) {
  std::vector<double> values;
  const auto add = [&](const Json& value) {
    if (!value.is_number() && !value.is_null())
      refuse("\"data\" holds {}, which is no number.", printable(json_text(value), 40));
    values.push_back(value.is_null() ? kAbsent : value.get<double>());
  };
  for (const Json& item : data) {
    if (!item.is_array()) add(item);
    for (size_t i = 0; item.is_array() && i < item.size(); ++i) add(item[i]);
  }
  return values;
}

template <class Number>
std::vector<double> binary_numbers(std::string_view bytes) {
  if (bytes.size() % sizeof(Number) != 0) refuse("the binary data is no whole number of values.");
  std::vector<Number> values(bytes.size() / sizeof(Number));
  std::ranges::copy(Blob::of(bytes).bytes, std::as_writable_bytes(std::span(values)).begin());
  return {values.begin(), values.end()};
}

/// [rows, columns]
std::vector<double> input_values(const Json& request, std::string_view binary, size_t columns) {
  const Json& inputs = request.at("inputs");
  if (!inputs.is_array() || inputs.size() != 1 || inputs[0].at("name") != "rows")
    refuse("the model has one input, named \"rows\".");
  const Json& input = inputs[0];
  const bool wide =
      choose(quote("datatype"), input.at("datatype").get<std::string>(), {"FP32", "FP64"}) == 1;
  std::vector<double> values = input.contains("data") ? json_numbers(input.at("data"))
                                                      : (wide ? binary_numbers<double>(binary)
                                                              : binary_numbers<float>(binary));
  if (values.empty() || values.size() % columns != 0 ||
      input.at("shape") != Json::array({values.size() / columns, columns})) {
    refuse("the input must be [rows, {}], but its shape is {} and it has {}.", columns,
           printable(json_text(input.at("shape")), 40), counted(values.size(), "value"));
  }
  limit_rows(values.size() / columns);
  std::ranges::replace_if(values, [](double value) { return std::isinf(value); }, kAbsent);
  return values;
}

Series series_of(std::span<const double> values, const Model& model) {
  const std::vector<std::string> columns = input_columns(model);
  Readings readings{.source = "the input", .clocks = {{}}};
  const auto rows = static_cast<std::int64_t>(values.size() / columns.size());
  for (std::int64_t row = 0; row < rows; ++row) readings.clocks[0].push_back(row * kTicksPerUnit);
  const auto channel = [&](const std::string& name) {
    Piece piece;
    for (size_t at = place_in(columns, name); at < values.size(); at += columns.size())
      piece.values.push_back(values[at]);
    return Channel{.name = name, .pieces = {std::move(piece)}};
  };
  for (const std::string& name : model.signals) readings.signals.push_back(channel(name));
  for (const std::string& text : model.alignment.off_when)
    readings.switches.push_back(channel(Condition(text).column()));
  const Alignment alignment = plan_alignment(readings, {.learnt = model.alignment});
  return align(readings, alignment);
}

Json infer(const Json& request, std::string_view binary, const Model& model,
           const std::shared_ptr<const Backend>& backend, StopRequest abandoned) {
  const Series series =
      series_of(input_values(request, binary, input_columns(model).size()), model);
  Json outputs = output_tensors(model, static_cast<std::int64_t>(series.rows()));
  std::vector<size_t> asked;
  for (const Json& output : request.value("outputs", Json::array())) {
    asked.push_back(choose("an output", output.at("name").get<std::string>(),
                           {"score", "alarm", "status", "contributions"}));
    if (asked.size() > outputs.size()) refuse("an output is asked for twice.");
  }
  std::array<Json, 4> data;
  const size_t blamed = asked.empty() || is_listed(asked, 3) ? model.signals.size() : 0;
  detect(model, series, backend, 0, [&](const RowScore& score) {
    abandoned.throw_if_requested();
    // The protocol has no value for none.
    const bool ok = score.status == Status::ok;
    data[0].push_back(ok ? shortest(score.score) : 0);
    data[1].push_back(score.alarm);
    data[2].push_back(name_of(score.status));
    for (size_t signal = 0; signal < blamed; ++signal)
      data[3].push_back(ok ? shortest(score.contributions[signal]) : 0);
  });
  for (size_t i = 0; i < data.size(); ++i) outputs[i]["data"] = std::move(data[i]);
  if (asked.empty()) return outputs;
  Json chosen = Json::array();
  for (const size_t index : asked) chosen.push_back(std::move(outputs[index]));
  return chosen;
}

Response answer_inference(const Call& call, const Model& model,
                          const std::shared_ptr<const Backend>& backend) {
  const std::string_view body = call.request.body;
  const std::string stated = call.request.header("inference-header-content-length");
  size_t json_bytes = body.size();
  std::from_chars(stated.data(), stated.data() + stated.size(), json_bytes);
  if (json_bytes > body.size()) refuse("Inference-Header-Content-Length is longer than the body.");
  const Json request = parse_json(body.substr(0, json_bytes), "the body");
  try {
    Json reply{{"model_name", call.subject}, {"id", request.value("id", "")}};
    reply["outputs"] =
        infer(request, body.substr(json_bytes), model, backend, call.request.abandoned);
    return json_response(reply);
  } catch (const Json::exception& error) {
    refuse("this is no inference request: {}.", json_fault(error));
  }
}

}  // namespace

Routes inference_routes(const ModelFolder& models, const std::shared_ptr<const Backend>& backend,
                        const Database* database) {
  const auto fixed = [](const Json& body) {
    return [body](Call& /*call*/) { return json_response(body); };
  };
  const auto metadata = [&models](Call& call) {
    return json_response(model_metadata(call.subject, *models.get(call.subject)));
  };
  const auto ready = [&models](Call& call) {
    models.get(call.subject);
    return json_response({{"name", call.subject}, {"ready", true}});
  };
  const auto any_ready = [&models, database](Call& /*call*/) {
    const std::string failure = database != nullptr ? database->failure() : "";
    if (!failure.empty()) throw HttpError(503, failure + ".");
    const auto entries = models.entries();
    const auto failed = [](const auto& item) { return !item.second.in_use(); };
    if (!entries.empty() && std::ranges::all_of(entries, failed))
      throw HttpError(503, "no model could be loaded.");
    return json_response({{"ready", true}});
  };
  const auto answer = [&models, backend](Call& call) {
    return answer_inference(call, *models.get(call.subject), backend);
  };
  return {
      {"GET", "/v2/health/live", Access::probes, fixed({{"live", true}})},
      {"GET", "/v2/health/ready", Access::probes, any_ready},
      {"GET", "/v2", Access::any_role,
       fixed({{"name", "mscred"}, {"version", program_version()}, {"extensions", Json::array()}})},
      {"GET", "/v2/models/{model}", Access::any_role, metadata},
      {"GET", "/v2/models/{model}/ready", Access::any_role, ready},
      {"POST", "/v2/models/{model}/infer", Access::any_role, answer, Effort::slow,
       kLargeBodyBytes}};
}

}  // namespace mscred::server
