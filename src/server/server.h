#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "core/stop.h"
#include "kernels/backend.h"

namespace mscred::server {

struct Listening {
  std::filesystem::path models;
  std::string host = "127.0.0.1";
  std::uint16_t port = 8080;
  size_t threads = 0;  ///< as for `HttpServer`
};

struct ServerOptions {
  Listening listening;
  std::filesystem::path data;
  std::string url;              ///< where browsers reach it through a proxy; may be empty
  std::string cloudwatch;       ///< the namespace of its metrics; empty for none
  std::filesystem::path geoip;  ///< a database of where addresses are; may be empty
  bool demo = false;
};

/// For what belongs on standard output.
struct Announcer {
  /// Once requests are taken. The code is empty unless the first account needs one.
  std::function<void(const std::string& url, const std::string& setup_code)> listening;
  std::function<void(const std::string& lines)> metrics;
};

/// Both serve until a stop is requested, and then drain.
void serve(const ServerOptions& options, const Announcer& announce, StopRequest stop);
/// With no accounts, no database, and nothing remembered between requests.
void serve_sagemaker(const Listening& listening, const Announcer& announce, StopRequest stop);

/// Also beside a running server. Returns the token.
std::string issue_token(const std::filesystem::path& data, const std::string& name,
                        const std::string& role);

}  // namespace mscred::server
