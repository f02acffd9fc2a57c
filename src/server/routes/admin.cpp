#include "core/text.h"
#include "runtime/storage/preferences.h"
#include "server/routes/routes.h"

namespace mscred::server {
namespace {

Response change_user(ServerContext& context, Call& call) {
  const Fields fields(call.request.body, {"role", "password"});
  if (fields.has("role"))
    choose(quote("role"), fields.text("role"), {"viewer", "operator", "admin"});
  const std::string hash = fields.has("password") ? hash_password(fields.text("password")) : "";
  return context.database.write([&](Sql& sql) {
    if (fields.has("role")) set_role(sql, call.id(), role_named(fields.text("role")));
    if (!hash.empty()) set_password(sql, call.id(), hash, Guard::session_of(call.request));
    return json_response(user_json(sql, call.id()));
  });
}

void remove_user(Sql& sql, const Call& call) {
  delete_user(sql, call.id());
}

Response add_token(ServerContext& context, Call& call) {
  const Fields fields(call.request.body, {"name", "role"});
  return context.database.write([&](Sql& sql) {
    const std::string secret =
        create_token(sql, fields.label("name", kLongestName), role_named(fields.text("role")));
    Json token = list_tokens(sql).back();
    token["token"] = secret;
    return json_response(token, 201);
  });
}

void remove_token(Sql& sql, const Call& call) {
  delete_token(sql, call.id());
}

Json show_settings(Sql& sql, const Call& /*call*/) {
  return Preferences::load(sql).json();
}

Response change_settings(ServerContext& context, Call& call) {
  const Fields fields(call.request.body,
                      {"retention_days", "storage_megabytes", "silence_seconds", "reminder_seconds",
                       "max_streams", "max_series", "signup"});
  return context.database.write([&](Sql& sql) {
    for (const auto& [name, value, least, most] : Preferences::kNumbers) {
      if (fields.has(name)) Preferences::store(sql, name, fields.whole(name, least, most));
    }
    if (fields.has("signup")) Preferences::store(sql, "signup", fields.flag("signup") ? 1 : 0);
    return json_response(Preferences::load(sql).json());
  });
}

}  // namespace

Routes admin_routes(ServerContext& context) {
  return {{"GET", "/api/v1/users", Access::admin, listing(context, "users", list_users)},
          {"PATCH", "/api/v1/users/{id}", Access::admin, with(context, change_user), Effort::slow},
          {"DELETE", "/api/v1/users/{id}", Access::admin, deleting(context, remove_user)},
          {"GET", "/api/v1/tokens", Access::admin, listing(context, "tokens", list_tokens)},
          {"POST", "/api/v1/tokens", Access::admin, with(context, add_token)},
          {"DELETE", "/api/v1/tokens/{id}", Access::admin, deleting(context, remove_token)},
          {"GET", "/api/v1/settings", Access::viewer, showing(context, show_settings)},
          {"PATCH", "/api/v1/settings", Access::admin, with(context, change_settings)}};
}

}  // namespace mscred::server
