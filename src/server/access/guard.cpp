#include "server/access/guard.h"

#include <fmt/format.h>
#include <sodium.h>

#include "core/text.h"
#include "data/table/cell.h"
#include "net/http_client.h"

namespace mscred::server {
namespace {

constexpr std::string_view kCookieStart = "mscred_session=";

bool allows(Access access, Role role) {
  switch (access) {
    case Access::ingest:
    case Access::writer:
      return role == Role::ingest || role == Role::admin;
    case Access::viewer:
      return role >= Role::viewer;
    case Access::operator_:
      return role >= Role::operator_;
    case Access::admin:
      return role == Role::admin;
    default:
      return true;
  }
}

std::string basic_password(std::string_view encoded) {
  std::string pair(encoded.size(), '\0');
  size_t length = 0;
  if (sodium_base642bin(reinterpret_cast<unsigned char*>(pair.data()), pair.size(), encoded.data(),
                        encoded.size(), nullptr, &length, nullptr,
                        sodium_base64_VARIANT_ORIGINAL) != 0)
    return "";
  pair.resize(length);
  return pair.substr(pair.find(':') + 1);
}

/// Elsewhere a password is that of a proxy, which a browser sends beside its session.
std::optional<std::string> token_of(const Request& request, Access access) {
  const std::string authorization = request.header("authorization");
  const size_t space = authorization.find(' ');
  const std::string scheme = space == kNowhere ? "" : lower_case(authorization.substr(0, space));
  if (scheme == "bearer" || scheme == "token") return authorization.substr(space + 1);
  if (access != Access::writer) return std::nullopt;
  if (request.query.contains("p")) return request.parameter("p");
  if (scheme == "basic") return basic_password(authorization.substr(space + 1));
  return std::nullopt;
}

}  // namespace

Guard::Guard(Database& database, bool on_loopback, const std::string& public_url, bool is_tls)
    : database_(database),
      on_loopback_(on_loopback),
      is_tls_(is_tls),
      public_origin_(lower_case(public_url)) {}

void Guard::check_site(const Request& request, bool has_token) const {
  const std::string host = lower_case(request.header("host"));
  const std::string name = host_of("http://" + host);
  // Another site can point its own name at 127.0.0.1, and would then be the same origin.
  if (on_loopback_ && !has_token && !names_this_computer(name) &&
      (name.empty() || name != host_of(public_origin_))) {
    throw HttpError(
        403,
        fmt::format("this server does not go by the name {}. Behind a proxy, start it with --url.",
                    quote(host)));
  }
  const bool only_reads =
      (request.method == "GET" || request.method == "HEAD") && !request.wants_websocket;
  if (only_reads || !request.headers.contains("origin")) return;
  const std::string origin = lower_case(request.header("origin"));
  if (origin == "http://" + host || origin == "https://" + host ||
      (!origin.empty() && origin == public_origin_))
    return;
  throw HttpError(
      403, fmt::format("a page of {} may not use this server. Behind a proxy, start it with --url.",
                       quote(origin)));
}

std::optional<Caller> Guard::admit(const Request& request, Access access) const {
  if (access == Access::probes) return std::nullopt;
  const std::optional<std::string> token = token_of(request, access);
  const bool has_token = token.has_value();
  const std::string secret = token.value_or(session_of(request));
  std::optional<Caller> caller;
  if (!secret.empty()) {
    caller = database_.read(
        [&](Sql& sql) { return has_token ? find_token(sql, secret) : find_session(sql, secret); });
  }
  check_site(request, has_token && caller);
  if (access == Access::everyone) return caller;
  if (!caller) {
    throw HttpError(
        401,
        has_token
            ? "the token is unknown, or was deleted."
            : "sign in, or send Authorization: Bearer with a token from `mscred token create`.");
  }
  if (!allows(access, caller->role))
    throw HttpError(403, fmt::format("the role {} may not do this.", name_of(caller->role)));
  return caller;
}

std::string Guard::address_of(const Request& request) const {
  const std::string chain = request.header("x-forwarded-for");
  const bool local = request.address.starts_with("127.") || request.address == "::1";
  if (public_origin_.empty() || !local || chain.empty()) return request.address;
  // The proxy adds the last entry. A client may have written the others.
  return chain.substr(chain.find_last_of(", ") + 1);
}

std::string Guard::session_of(const Request& request) {
  const std::string cookies = "; " + request.header("cookie");
  const size_t at = cookies.find("; " + std::string(kCookieStart));
  if (at == std::string::npos) return "";
  const size_t start = at + 2 + kCookieStart.size();
  return cookies.substr(start, cookies.find(';', start) - start);
}

std::string Guard::cookie(const Request& request, const std::string& session) const {
  // A browser drops a Secure cookie that comes over plain HTTP, as it does past the proxy.
  const bool secure = (is_tls_ || public_origin_.starts_with("https:")) &&
                      !request.header("origin").starts_with("http:");
  return fmt::format("{}{}; Path=/; Max-Age={}; HttpOnly; SameSite=Strict{}", kCookieStart, session,
                     session.empty() ? 0 : kSessionSeconds, secure ? "; Secure" : "");
}

}  // namespace mscred::server
