#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/stop.h"

namespace mscred {

/// For AWS's Signature Version 4. Older libcurls sign the URL as it is written, so its path and
/// query must be canonical already: percent-encoded, and the parameters sorted.
struct AwsSigning {
  std::string service;
  std::string region;
  std::string key_id;
  std::string secret;
};

struct HttpCall {
  std::string method = "GET";
  std::string url;
  std::vector<std::string> headers;  ///< "Name: value"
  std::string_view body;
  std::chrono::seconds timeout{10};                      ///< for the whole call; 0 for none
  std::size_t most_reply_bytes = std::size_t{1} << 20U;  ///< The rest is dropped.
  StopRequest stop;
  std::chrono::seconds patience{0};  ///< to connect, and while nothing moves; 0 for no limit
  std::FILE* body_file = nullptr;    ///< sent whole, in place of `body`
  /// Takes a 2xx reply's body piece by piece, with the announced length or 0. It may throw.
  std::function<void(std::string_view piece, std::uint64_t length)> receive;
  std::optional<AwsSigning> signing;
  std::string ca_file;  ///< in place of the system's certificates
  bool direct = false;  ///< Ignore the environment's proxy.
  std::string cert_file;
  std::string key_file;
  std::string username;
  std::string password;
};

struct HttpReply {
  int status = 0;                              ///< 0 if there was no reply
  std::string failure;                         ///< why not; it never holds the URL
  std::map<std::string, std::string> headers;  ///< by their names in lower case
  std::string body;
};

/// Keeps connections open from call to call, for one thread at a time.
class HttpClient {
 public:
  HttpClient();

  /// Speaks http and https only, and follows no redirect.
  HttpReply call(const HttpCall& request);

 private:
  std::unique_ptr<void, void (*)(void*)> curl_;
};

/// On a connection of its own. Any thread may call it.
HttpReply call(const HttpCall& request);

/// Empty unless `url` is a well-formed http or https one.
std::string host_of(const std::string& url);
/// Whether such a host is the loopback interface.
bool names_this_computer(const std::string& host);

/// Leaves only letters, digits and -._~ as they are.
std::string percent_encoded(std::string_view text);

}  // namespace mscred
