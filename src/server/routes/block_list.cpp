#include "data/refuse.h"
#include "runtime/storage/holds.h"
#include "server/routes/routes.h"

namespace mscred::server {
namespace {

Json show_blocks(Sql& sql, const Call& /*call*/) {
  return blocks_json(sql);
}

Response show_block_list(ServerContext& context, Call& /*call*/) {
  return {.content_type = "text/plain; charset=utf-8",
          .body = context.database.read(block_list_text)};
}

void remove_block(Sql& sql, const Call& call) {
  lift_block(sql, call.id(), call.caller_name());
}

Response add_allowed(ServerContext& context, Call& call) {
  const Fields fields(call.request.body, {"network", "note"});
  const auto network = IpNetwork::parse(fields.label("network", 64));
  if (!network) refuse("\"network\" must be an IP address, or a range such as 10.0.0.0/8.");
  const std::string note =
      fields.has("note") && !fields.text("note").empty() ? fields.label("note", 200) : "";
  return context.database.write([&](Sql& sql) {
    return json_response(allow_network(sql, *network, note, call.caller_name()), 201);
  });
}

void remove_allowed(Sql& sql, const Call& call) {
  disallow_network(sql, call.id(), call.caller_name());
}

Json show_audit(Sql& sql, const Call& call) {
  const size_t limit = call.page_size();
  return audit_page(sql, call.whole("before"), limit);
}

}  // namespace

Routes block_list_routes(ServerContext& context) {
  return {{"GET", "/api/v1/blocks", Access::viewer, showing(context, show_blocks)},
          {"DELETE", "/api/v1/blocks/{id}", Access::operator_, deleting(context, remove_block)},
          {"GET", "/api/v1/blocklist.txt", Access::viewer, with(context, show_block_list)},
          {"GET", "/api/v1/allowlist", Access::viewer, listing(context, "allowed", list_allowed)},
          {"POST", "/api/v1/allowlist", Access::admin, with(context, add_allowed)},
          {"DELETE", "/api/v1/allowlist/{id}", Access::admin, deleting(context, remove_allowed)},
          {"GET", "/api/v1/audit", Access::viewer, showing(context, show_audit)}};
}

}  // namespace mscred::server
