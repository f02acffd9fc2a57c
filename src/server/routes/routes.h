#pragma once

// Each file of this folder adds the routes of one topic. openapi.json describes them.

#include "server/parts.h"
#include "server/router.h"

namespace mscred::server {

/// The parts must outlive the routes.
Routes all_routes(Parts& parts);
Routes sagemaker_routes(const ModelFolder& models, const std::shared_ptr<const Backend>& backend);

void add_session_routes(Routes& routes, Parts& parts);
void add_admin_routes(Routes& routes, Parts& parts);
void add_stream_routes(Routes& routes, Parts& parts);
void add_graph_route(Routes& routes, Parts& parts);
void add_feed_routes(Routes& routes, Parts& parts);
void add_incident_routes(Routes& routes, Parts& parts);
void add_trend_route(Routes& routes, Parts& parts);
void add_rule_routes(Routes& routes, Parts& parts);
void add_record_routes(Routes& routes, Parts& parts);
void add_host_routes(Routes& routes, Parts& parts);
void add_response_routes(Routes& routes, Parts& parts);
void add_block_list_routes(Routes& routes, Parts& parts);
void add_system_routes(Routes& routes, Parts& parts);
void add_inference_routes(Routes& routes, const ModelFolder& models,
                          const std::shared_ptr<const Backend>& backend);

/// A route's answer, from a function that also takes the parts.
inline auto with(Parts& parts, Response (*answer)(Parts&, Call&)) {
  return [&parts, answer](Call& call) { return answer(parts, call); };
}

}  // namespace mscred::server
