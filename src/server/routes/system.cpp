#include <fmt/format.h>

#include "core/text.h"
#include "core/version.h"
#include "runtime/storage/network_store.h"
#include "runtime/storage/outbox.h"
#include "runtime/storage/rules.h"
#include "runtime/storage/schema.h"
#include "runtime/storage/trends.h"
#include "server/assets.h"
#include "server/metrics.h"
#include "server/routes/routes.h"
#include "server/streams/upload.h"
#include "store/classifier_file.h"

namespace mscred::server {
namespace {

Response asset(const std::string& name) {
  static const std::map<std::string, std::string> types{
      {".html", "text/html"},        {".css", "text/css"},  {".js", "text/javascript"},
      {".json", "application/json"}, {".png", "image/png"}, {".svg", "image/svg+xml"}};
  const auto found = assets().find(name);
  if (found == assets().end()) not_found("file " + quote(name));
  return {.content_type = types.at(std::filesystem::path(name).extension()) + "; charset=utf-8",
          .body = std::string(found->second)};
}

Json classifier_json(Sql& sql, const std::string& name, const ClassifierModel& model) {
  Json classifier{{"name", name}, {"is_network", false}, {"learning", nullptr}};
  classifier.update(classifier_summary(model, name + ".mscred"));
  classifier.update(classifier_activity(sql, name));
  return classifier;
}

Json network_json(Sql& sql, const RecordStream& network, const ClassifierInUse& used) {
  Json classifier = classifier_json(sql, network.name(), *used.model);
  classifier.update({{"is_network", true}, {"job", last_job(sql, network.id())}});
  if (used.version) {
    classifier.update(version_file(sql, network.id(), *used.version));
    return classifier;
  }
  const NetworkAge age = NetworkAge::load(sql, network.id()).value_or(NetworkAge());
  classifier.update(
      {{"loaded", nullptr},
       {"bytes", 0},
       {"learning", learning_progress(age.hours * kHour, age.training_hours * kHour)}});
  return classifier;
}

Response list_classifiers(ServerContext& context, Call& /*call*/) {
  std::map<std::string, Json> classifiers;
  context.database.read([&](Sql& sql) {
    for (const RecordStream* stream : context.streams.all<RecordStream>()) {
      if (const ClassifierInUse used = stream->in_use(); used.version || used.is_learning)
        classifiers[stream->name()] = network_json(sql, *stream, used);
    }
    for (const auto& [name, entry] : context.models.entries()) {
      if (!entry.classifier) continue;
      classifiers[name] = classifier_json(sql, name, *entry.classifier);
      classifiers[name].update({{"loaded", instant_text(entry.loaded)}, {"bytes", entry.bytes}});
    }
  });
  return json_response(
      {{"classifiers", mapped(classifiers, [](const auto& item) { return item.second; })}});
}

Json stated_limits() {
  Json limits = Json::array();
  const auto add = [&](const char* name, const std::string& value) {
    limits.push_back({{"name", name}, {"value", value}});
  };
  add("Body of rows", fmt::format("{} MiB", kLargeBodyBytes >> 20U));
  add("Other bodies", fmt::format("{} KiB", kSmallBodyBytes >> 10U));
  add("Headers", fmt::format("{} KiB", kMostHeaderBytes >> 10U));
  add("Rows from one batch", fmt::to_string(fmt::group_digits(kMostRowsFromBatch)));
  add("Unpacked body of series", fmt::format("{} MiB", sources::kMostUnpackedBytes >> 20U));
  add("Series of one stream", fmt::to_string(fmt::group_digits(kMostSeriesInStream)));
  add("Connections", fmt::to_string(fmt::group_digits(kMostConnections)));
  add("Idle time", fmt::format("{} s", kIdleTime.count()));
  add("Time for a body", fmt::format("{} s", kTransferTime.count()));
  add("WebSocket backlog", fmt::format("{} MiB", kMostBacklogBytes >> 20U));
  add("Failed sign-ins", fmt::format("{} in {} min", Attempts::kForNameAndAddress,
                                     Attempts::kWindowSeconds / kMinute));
  add("Rules", std::to_string(kMostRules));
  return limits;
}

Response show_status(ServerContext& context, Call& /*call*/) {
  Json routes = Json::array();
  for (const auto& [route, tally] : context.request_metrics.routes()) {
    routes.push_back({{"route", route},
                      {"requests", tally.requests},
                      {"errors", tally.errors()},
                      {"p50_ms", tally.recent_milliseconds(0.5)},
                      {"p99_ms", tally.recent_milliseconds(0.99)},
                      {"max_ms", tally.recent_milliseconds(1)}});
  }
  const auto snapshots = context.streams.snapshots();
  std::int64_t rows = 0;
  for (const auto& snapshot : snapshots) rows += snapshot->counts.rows;
  for (const RecordStream* stream : context.streams.all<RecordStream>()) {
    for (const Verdict verdict : kVerdicts)
      rows += static_cast<std::int64_t>(stream->count(verdict));
  }
  const std::string failure = context.database.failure();
  const auto refused = context.config_error.load();
  return json_response({{"version", program_version()},
                        {"uptime_seconds", (std::chrono::steady_clock::now() - context.started) /
                                               std::chrono::seconds(1)},
                        {"backend", context.backend->name()},
                        {"memory_bytes", resident_bytes()},
                        {"database_bytes", context.database.bytes()},
                        {"schema_version", schema_steps().size()},
                        {"streams", snapshots.size() + context.streams.all<RecordStream>().size()},
                        {"rows", rows},
                        {"connections", context.http.connections()},
                        {"websockets", context.http.websockets()},
                        {"pending_alerts", context.database.read(pending_alerts)},
                        {"failing_rules", context.database.read(failing_rules)},
                        {"storage_error", failure.empty() ? Json() : Json(failure)},
                        {"config_error", refused ? Json(*refused) : Json()},
                        {"routes", std::move(routes)},
                        {"limits", stated_limits()}});
}

Response show_metrics(ServerContext& context, Call& /*call*/) {
  return {.content_type = "text/plain; version=0.0.4; charset=utf-8",
          .body = prometheus_text(context)};
}

}  // namespace

Routes system_routes(ServerContext& context) {
  return {
      {"GET", "/", Access::everyone, [](Call& /*call*/) { return asset("index.html"); }},
      {"GET", "/assets/{file}", Access::everyone, [](Call& call) { return asset(call.subject); }},
      {"GET", "/api/v1/openapi.json", Access::everyone,
       [](Call& /*call*/) { return asset("openapi.json"); }},
      {"GET", "/api/v1/classifiers", Access::viewer, with(context, list_classifiers)},
      {"GET", "/api/v1/status", Access::viewer, with(context, show_status)},
      {"GET", "/metrics", Access::viewer, with(context, show_metrics)}};
}

}  // namespace mscred::server
