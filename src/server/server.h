#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/stop.h"
#include "kernels/backend.h"

namespace mscred::server {

struct Listening {
  std::filesystem::path models;
  std::string host;
  std::uint16_t port = 0;
};

/// What is empty is left to the settings file, or else has its default.
struct ServerOptions {
  std::filesystem::path config;  ///< the settings file
  std::filesystem::path data;
  std::filesystem::path models;
  std::string host;
  std::optional<std::uint16_t> port;
  size_t threads = 0;  ///< as for `HttpServer`
  std::string url;     ///< where browsers reach it through a proxy
  std::filesystem::path tls_cert;
  std::filesystem::path tls_key;
  std::string cloudwatch;       ///< the namespace of its metrics
  std::filesystem::path geoip;  ///< a database of where addresses are
  bool demo = false;
};

/// How to reach a server that has started.
struct Invitation {
  std::string url;
  std::string setup_code;  ///< Both are empty unless the first account is still to be made.
  std::string setup_link;
};

/// For what belongs on standard output.
struct Announcer {
  std::function<void(const Invitation&)> listening;  ///< once requests are taken
  std::function<void(const std::string& lines)> metrics;
};

/// Both serve until a stop is requested, and then drain.
/// It reads its files again whenever `reloads` is raised.
void serve(const ServerOptions& flags, const Announcer& announce, StopRequest stop,
           std::atomic<bool>& reloads);
/// With no accounts, no database, and nothing remembered between requests.
void serve_sagemaker(const Listening& listening, const Announcer& announce, StopRequest stop);

struct ConfigSummary {
  size_t sources = 0;
  size_t rules = 0;
  size_t streams = 0;
};

/// Throws `InputError` for settings that `serve` would refuse. It writes and connects to nothing.
ConfigSummary check_config(const ServerOptions& flags);

/// Also beside a running server. Returns the token.
std::string issue_token(const std::filesystem::path& data, const std::string& name,
                        const std::string& role);

}  // namespace mscred::server
