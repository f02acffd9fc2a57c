#pragma once

// Each file of this folder has the routes of one topic. openapi.json describes them.

#include "server/router.h"
#include "server/server_context.h"

namespace mscred::server {

Routes sagemaker_routes(const ModelFolder& models, const std::shared_ptr<const Backend>& backend);

Routes session_routes(ServerContext& context);
Routes admin_routes(ServerContext& context);
Routes stream_routes(ServerContext& context);
Routes write_routes(ServerContext& context);
Routes source_routes(ServerContext& context);
Routes model_routes(ServerContext& context);
Routes mute_routes(ServerContext& context);
Routes graph_routes(ServerContext& context);
Routes feed_routes(ServerContext& context);
Routes incident_routes(ServerContext& context);
Routes rule_routes(ServerContext& context);
Routes host_routes(ServerContext& context);
Routes block_list_routes(ServerContext& context);
Routes system_routes(ServerContext& context);
/// The server is not ready while `database`, if it has one, cannot store.
Routes inference_routes(const ModelFolder& models, const std::shared_ptr<const Backend>& backend,
                        const Database* database = nullptr);

/// A time as a person copies it from a reply, or as a chart counts it; none if it is neither.
std::optional<double> chart_time_in(const std::string& text, TimeKind kind);

/// For a stream that has had so many seconds of those that its first training needs.
inline Json learning_progress(std::int64_t seconds, std::int64_t needed) {
  return {{"seconds", seconds},
          {"needed_seconds", needed},
          {"progress", std::min(1.0, static_cast<double>(seconds) / static_cast<double>(needed))}};
}

/// A route's answer, from a function that also takes the context.
inline auto with(ServerContext& context, Response (*answer)(ServerContext&, Call&)) {
  return [&context, answer](Call& call) { return answer(context, call); };
}

/// One that is read from the database.
inline auto showing(ServerContext& context, Json (*read)(Sql&, const Call&)) {
  return [&context, read](Call& call) {
    return json_response(context.database.read([&](Sql& sql) { return read(sql, call); }));
  };
}

/// One that is an object with a list of this name.
inline auto listing(ServerContext& context, const char* name, Json (*list)(Sql&)) {
  return [&context, name, list](Call& /*call*/) {
    return json_response({{name, context.database.read(list)}});
  };
}

/// An empty one, after a write.
inline auto deleting(ServerContext& context, void (*erase)(Sql&, const Call&)) {
  return [&context, erase](Call& call) {
    context.database.write([&](Sql& sql) { erase(sql, call); });
    return no_content();
  };
}

/// The context must outlive them.
inline Routes all_routes(ServerContext& context) {
  Routes routes = inference_routes(context.models, context.backend, &context.database);
  for (const auto topic : {session_routes, admin_routes, stream_routes, write_routes, source_routes,
                           model_routes, mute_routes, graph_routes, feed_routes, incident_routes,
                           rule_routes, host_routes, block_list_routes, system_routes})
    std::ranges::move(topic(context), std::back_inserter(routes));
  return routes;
}

}  // namespace mscred::server
