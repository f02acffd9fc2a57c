#include "core/text.h"
#include "data/refuse.h"
#include "formats/json/json_format.h"
#include "runtime/learning/training_settings.h"
#include "server/routes/routes.h"
#include "store/model_summary.h"

namespace mscred::server {
namespace {

Response list_models(ServerContext& context, Call& /*call*/) {
  Json models = Json::array();
  Json failed = Json::array();
  for (const auto& [name, entry] : context.models.entries()) {
    if (!entry.error.empty())
      failed.push_back({{"file", name + ".mscred"}, {"error", entry.error}});
  }
  context.database.read([&](Sql& sql) {
    for (const auto& snapshot : context.streams.snapshots()) {
      const RowSource& source = snapshot->source;
      if (!source.version) continue;
      Json& model = models.emplace_back(version_file(sql, source.stream, *source.version));
      model["name"] = snapshot->name;
      model.update(model_summary(*source.model, snapshot->name + ".mscred"));
      model.update(count_anomalies(sql, snapshot->name));
    }
  });
  return json_response({{"models", std::move(models)}, {"failed", std::move(failed)}});
}

/// Of a network, or of sensors.
RowSource owner_of_versions(ServerContext& context, const std::string& name) {
  RecordStream* const network = context.streams.network(name);
  if (network == nullptr) return context.streams.sensors(name).settled_snapshot()->source;
  return {.stream = network->id(), .kind = TimeKind::utc, .version = network->settled_version()};
}

Response show_versions(ServerContext& context, Call& call) {
  const RowSource first = owner_of_versions(context, call.subject);
  Json versions =
      context.database.read([&](Sql& sql) { return list_versions(sql, first.stream, first.kind); });
  // One that is listed as promoted must have had the time to come into use.
  const auto active = owner_of_versions(context, call.subject).version;
  for (Json& version : versions) version["active"] = version.at("version") == active.value_or(0);
  return json_response({{"models", std::move(versions)}});
}

Response download_version(ServerContext& context, Call& call) {
  const RowSource source = owner_of_versions(context, call.subject);
  std::string bytes = context.database.read([&](Sql& sql) {
    return model_file_of(sql, kept_version(sql, source.stream, call.item_id()).checksum);
  });
  return {.content_type = "application/octet-stream",
          .body = std::move(bytes),
          .headers = {{"Content-Disposition", "attachment; filename=\"model.mscred\""}}};
}

Response promote_version(ServerContext& context, Call& call) {
  if (RecordStream* const network = context.streams.network(call.subject)) {
    network->promote(call.item_id());
  } else {
    context.streams.sensors(call.subject).promote(call.item_id(), call.caller_name());
  }
  return show_versions(context, call);
}

Response start_training(ServerContext& context, Call& call) {
  const RecordStream* const network = context.streams.network(call.subject);
  const auto snapshot = network == nullptr ? context.streams.snapshot(call.subject) : nullptr;
  if (snapshot && !snapshot->head) throw Conflict("the stream has no readings to learn from.");
  const std::int64_t stream = network != nullptr ? network->id() : snapshot->source.stream;
  return context.database.write([&](Sql& sql) {
    return json_response(job_json(sql, queue_job(sql, stream, "request")), 202);
  });
}

Json show_jobs(Sql& sql, const Call& call) {
  return {{"jobs", list_jobs(sql, call.text("stream"))}};
}

Json show_training_settings(Sql& sql, const Call& /*call*/) {
  Json shown{{"settings", list_training_settings(sql, /*are_from_file=*/false)}};
  const Json from_file = list_training_settings(sql, /*are_from_file=*/true);
  if (!from_file.empty()) shown["from_file"] = from_file;
  return shown;
}

Response set_training_settings(ServerContext& context, Call& call) {
  Json body = parse_json(call.request.body, "the body");
  // What was fetched may be sent back.
  if (body.is_object()) body.erase("from_file");
  if (!body.is_object() || body.size() != 1 || !body.value("settings", Json()).is_array())
    refuse("the body must be an object with a list, \"settings\".");
  for (Json settings : body.at("settings")) {
    if (!settings.is_object() || !settings.value("stream", Json()).is_string() ||
        settings.at("stream").get<std::string>().empty())
      refuse("each of the settings must be an object with a name or a pattern as \"stream\".");
    settings.erase("stream");
    TrainingSettings::check(settings);
  }
  return context.database.write([&](Sql& sql) {
    replace_training_settings(sql, body.at("settings"), /*are_from_file=*/false);
    return json_response(show_training_settings(sql, call));
  });
}

}  // namespace

Routes model_routes(ServerContext& context) {
  const std::string stream = "/api/v1/streams/{model}";
  const std::string settings = "/api/v1/training-settings";
  return {{"GET", "/api/v1/models", Access::viewer, with(context, list_models)},
          {"GET", stream + "/models", Access::viewer, with(context, show_versions), Effort::slow},
          {"GET", stream + "/models/{version}/file", Access::viewer,
           with(context, download_version), Effort::slow},
          {"POST", stream + "/models/{version}/promote", Access::operator_,
           with(context, promote_version), Effort::slow},
          {"POST", stream + "/train", Access::operator_, with(context, start_training)},
          {"GET", "/api/v1/jobs", Access::viewer, showing(context, show_jobs)},
          {"GET", settings, Access::viewer, showing(context, show_training_settings)},
          {"PUT", settings, Access::admin, with(context, set_training_settings)}};
}

}  // namespace mscred::server
