#pragma once

#include "runtime/incidents/file_rules.h"
#include "runtime/sources/source_set.h"
#include "server/access/attempts.h"
#include "server/access/guard.h"
#include "server/request_metrics.h"
#include "sinks/sink.h"

namespace mscred::server {

/// The parts of a running server, as its routes use them.
struct ServerContext {
  Database& database;
  ModelFolder& models;
  Streams& streams;
  const Guard& guard;
  const LiveBroadcaster& live;
  const HttpServer& http;
  const RequestMetrics& request_metrics;
  std::shared_ptr<const Backend> backend;
  bool demo = false;
  std::filesystem::path geoip;
  sinks::Sinks sinks = sinks::all_sinks();
  FileRules file_rules;
  SourceSet sources{streams, database, live};
  /// Why the settings file was last refused; null if it is in use.
  std::atomic<std::shared_ptr<const std::string>> config_error;
  std::string setup_code = random_secret(8);  ///< for the first account
  Attempts attempts;
  Attempts signups;
  std::chrono::steady_clock::time_point started = std::chrono::steady_clock::now();
};

}  // namespace mscred::server
