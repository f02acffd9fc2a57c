#include "server/routes/routes.h"

namespace mscred::server {

Routes all_routes(Parts& parts) {
  Routes routes;
  for (const auto add :
       {add_session_routes, add_admin_routes, add_stream_routes, add_graph_route, add_feed_routes,
        add_incident_routes, add_trend_route, add_rule_routes, add_record_routes, add_host_routes,
        add_response_routes, add_block_list_routes, add_system_routes}) {
    add(routes, parts);
  }
  add_inference_routes(routes, parts.models, parts.backend);
  return routes;
}

}  // namespace mscred::server
