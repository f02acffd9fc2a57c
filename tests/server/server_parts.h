#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <thread>

#include "core/scratch_folder.h"
#include "net/http_client.h"
#include "net/http_server.h"
#include "server/routes/routes.h"
#include "store/model_file.h"
#include "support/plant.h"

namespace mscred::server {

inline constexpr const char* kRows = "/api/v1/streams/pump/rows";

/// Whether it comes true within a minute.
inline bool eventually(const std::function<bool()>& condition) {
  for (int tries = 0; tries < 3000; ++tries) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return false;
}

/// A server's parts around one model, "pump", with none of its periodic tasks.
class ServerParts : public ::testing::Test {
 protected:
  static std::filesystem::path with_model(const std::filesystem::path& folder) {
    save_model(testing::trained(testing::plant(3, 1000, 1), testing::linear_only()),
               folder / "pump.mscred");
    return folder;
  }

  /// Rows with a fault from 100 to 120.
  static std::string rows(size_t first, size_t end) {
    Series series = testing::plant(3, 400, 2);
    testing::shift(series, 1, 8, 100, 120);
    std::string csv = "time,s0,s1,s2\n";
    for (size_t row = first; row < end; ++row)
      csv += fmt::format("{},{}\n", row, fmt::join(series.slice(row, 1), ","));
    return csv;
  }

  /// `identity` is a header, and may be empty.
  HttpReply ask_as(const std::string& identity, const char* method, const std::string& path,
                   const std::string& body = "", const std::string& key = "") const {
    return call({.method = method,
                 .url = http_.url() + path,
                 .headers = {identity.empty() ? "Accept: */*" : identity, "Idempotency-Key:" + key},
                 .body = body,
                 .timeout = std::chrono::seconds(60),
                 .direct = true});
  }

  HttpReply ask(const char* method, const std::string& path, const std::string& body = "",
                const std::string& key = "") const {
    return ask_as("Authorization: Bearer " + token_, method, path, body, key);
  }

  Json send(const char* method, const std::string& path, const std::string& body,
            const std::string& key = "") const {
    return Json::parse(ask(method, path, body, key).body);
  }

  Json get(const std::string& path) const { return send("GET", path, ""); }
  Json incidents(const std::string& query) const {
    return get("/api/v1/incidents?" + query).at("incidents");
  }

  Json post_rows(size_t first, size_t end, const std::string& key = "") const {
    return send("POST", kRows, rows(first, end), key);
  }

  void add_gateway() {
    std::filesystem::copy("tests/program/formats/gateway-v1.mscred",
                          folder_.path() / "gateway.mscred");
    streams_.poll();
  }

  Json post_flood(const std::string& source = "203.0.113.7", const std::string& key = "") const {
    return send(
        "POST", "/api/v1/streams/gateway/records",
        "source,destination,service,state,seconds,bytes_in,bytes_out,failed_logins,recent\n" +
            source + ",10.0.0.1,https,half-open,0.01,60,1,0,300\n",
        key);
  }

  void run_script(const char* script) {
    database_.write([&](Sql& sql) { sql.run_script(script); });
  }

  ScratchFolder folder_;
  HttpServer http_{"127.0.0.1", 0, 2};
  ModelFolder models_{with_model(folder_.path())};
  Database database_{folder_.path()};
  LiveBroadcaster news_{http_};
  Streams streams_{models_, {database_, make_cpu_backend(1), news_}};
  Guard guard_{database_, true, ""};
  RequestMetrics request_metrics_;
  ServerContext parts_{database_, models_, streams_,         guard_,
                       news_,     http_,   request_metrics_, make_cpu_backend(1)};
  Router router_{all_routes(parts_), &guard_, request_metrics_};
  Serving serving_{http_, router_};
  std::string token_ =
      database_.write([](Sql& sql) { return create_token(sql, "test", Role::admin); });
};

}  // namespace mscred::server
