#pragma once

#include "net/http.h"
#include "runtime/storage/accounts.h"
#include "server/http_error.h"

namespace mscred::server {

/// Who may use a route. An admin may use all. `probes` is everyone, under any host name.
/// `writer` is `ingest`, for clients that may know a token only as a password.
enum class Access : std::uint8_t {
  probes,
  everyone,
  any_role,
  ingest,
  writer,
  viewer,
  operator_,
  admin
};

/// Decides who a request is from, and whether a browser was tricked into sending it.
class Guard {
 public:
  /// `public_url` is where browsers reach the server through a proxy; it may be empty.
  Guard(Database& database, bool on_loopback, const std::string& public_url, bool is_tls = false);

  /// Throws a 401 or a 403. Returns nobody only where everyone has access.
  std::optional<Caller> admit(const Request& request, Access access) const;

  /// The client's, as a proxy on this computer reports it.
  std::string address_of(const Request& request) const;
  static std::string session_of(const Request& request);
  /// A Set-Cookie header's value. An empty session removes the cookie.
  std::string cookie(const Request& request, const std::string& session) const;

 private:
  void check_site(const Request& request, bool has_token) const;

  Database& database_;
  bool on_loopback_;
  bool is_tls_;
  std::string public_origin_;
};

}  // namespace mscred::server
