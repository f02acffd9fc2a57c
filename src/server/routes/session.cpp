#include "core/sha256.h"
#include "core/version.h"
#include "data/refuse.h"
#include "runtime/storage/preferences.h"
#include "server/routes/routes.h"

namespace mscred::server {
namespace {

Response with_cookie(Response response, const ServerContext& context, const Call& call,
                     const std::string& session) {
  response.headers.emplace_back("Set-Cookie", context.guard.cookie(call.request, session));
  return response;
}

Response show_session(ServerContext& context, Call& call) {
  return context.database.read([&](Sql& sql) {
    const bool setup = !has_users(sql);
    return json_response(
        {{"user", call.caller && call.caller->user ? user_json(sql, *call.caller->user) : Json()},
         {"setup", setup},
         {"needs_code", setup},
         {"signup", Preferences::load(sql).signup},
         {"demo", context.demo},
         {"version", program_version()}});
  });
}

/// Returns the user's id, if the password is theirs.
std::optional<std::int64_t> try_password(ServerContext& context, const Call& call,
                                         const std::string& name, const std::string& password) {
  context.attempts.begin(name, context.guard.address_of(call.request), seconds_now());
  const Json user = context.database.read([&](Sql& sql) { return user_named(sql, name); });
  if (!password_fits(password, user.is_null() ? "" : user.at("password_hash"))) return std::nullopt;
  context.attempts.forgive(name, context.guard.address_of(call.request));
  return user.at("id").get<std::int64_t>();
}

Response sign_in(ServerContext& context, Call& call) {
  const Fields fields(call.request.body, {"name", "password"});
  const auto user =
      try_password(context, call, fields.label("name", kLongestName), fields.text("password"));
  if (!user) throw HttpError(401, "the name or the password is wrong.");
  return context.database.write([&](Sql& sql) {
    const Json body{{"user", user_json(sql, *user)}};
    return with_cookie(json_response(body), context, call, create_session(sql, *user));
  });
}

Response sign_out(ServerContext& context, Call& call) {
  if (call.caller)
    context.database.write([&](Sql& sql) { end_session(sql, Guard::session_of(call.request)); });
  return with_cookie(no_content(), context, call, "");
}

Response change_password(ServerContext& context, Call& call) {
  const std::optional<std::int64_t> user = call.caller ? call.caller->user : std::nullopt;
  if (!user) refuse("a token has no password.");
  const Fields fields(call.request.body, {"current", "password"});
  if (!try_password(context, call, call.caller_name(), fields.text("current")))
    throw HttpError(403, "the current password is wrong.");
  const std::string hash = hash_password(fields.text("password"));
  context.database.write(
      [&](Sql& sql) { set_password(sql, *user, hash, Guard::session_of(call.request)); });
  return no_content();
}

bool is_admin(const Call& call) {
  return call.caller && call.caller->role == Role::admin;
}

/// The role that a new account would get. Throws if the caller may not make one.
Role role_of_new_user(Sql& sql, const Call& call) {
  if (!has_users(sql)) return Role::admin;
  if (is_admin(call) || Preferences::load(sql).signup) return Role::viewer;
  throw HttpError(call.caller ? 403 : 401,
                  "only an admin may add an account. Ask one, or sign in.");
}

void require_setup_code(ServerContext& context, const Call& call, const Fields& fields) {
  constexpr const char* kRefusal =
      "the first account needs the setup code. Open the link that the server printed at its start.";
  if (!fields.has("code")) throw HttpError(403, kRefusal);
  context.attempts.begin("", context.guard.address_of(call.request), seconds_now());
  // Comparing digests shows nothing of the code by its timing.
  if (sha256_of(fields.text("code")) != sha256_of(context.setup_code))
    throw HttpError(403, kRefusal);
  context.attempts.forgive("", context.guard.address_of(call.request));
}

Response add_user(ServerContext& context, Call& call) {
  const bool first =
      context.database.read([&](Sql& sql) { return role_of_new_user(sql, call); }) == Role::admin;
  const Fields fields(call.request.body, {"name", "password", "code"});
  const std::string name = fields.label("name", kLongestName);
  if (first && !is_admin(call)) require_setup_code(context, call, fields);
  // Strangers must not fill the database.
  if (!first && !is_admin(call))
    context.signups.begin(name, context.guard.address_of(call.request), seconds_now());
  const std::string hash = hash_password(fields.text("password"));
  return context.database.write([&](Sql& sql) {
    const std::int64_t id = create_user(sql, name, role_of_new_user(sql, call), hash);
    const Response made = json_response(user_json(sql, id), 201);
    return call.caller ? made : with_cookie(made, context, call, create_session(sql, id));
  });
}

}  // namespace

Routes session_routes(ServerContext& context) {
  return {{"GET", "/api/v1/session", Access::everyone, with(context, show_session)},
          {"POST", "/api/v1/session", Access::everyone, with(context, sign_in), Effort::password},
          {"DELETE", "/api/v1/session", Access::everyone, with(context, sign_out)},
          {"PUT", "/api/v1/session/password", Access::viewer, with(context, change_password),
           Effort::password},
          {"POST", "/api/v1/users", Access::everyone, with(context, add_user), Effort::password}};
}

}  // namespace mscred::server
