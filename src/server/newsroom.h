#pragma once

#include "net/http_server.h"
#include "server/row_store.h"

namespace mscred::server {

/// Tells WebSocket clients what has been committed.
class Newsroom {
 public:
  explicit Newsroom(HttpServer& server) : server_(server) {}

  void rows(const std::string& stream, std::span<const ScoredRow> scored, TimeKind kind) const {
    constexpr size_t kRowsPerMessage = 1000;
    for (size_t first = 0; first < scored.size() && server_.websockets() > 0;
         first += kRowsPerMessage) {
      Json results = Json::array();
      for (const ScoredRow& row :
           scored.subspan(first, std::min(kRowsPerMessage, scored.size() - first)))
        results.push_back(charted_result(row.result, kind));
      server_.publish(stream,
                      json_text({{"type", "rows"}, {"stream", stream}, {"results", results}}));
    }
  }

  void incident(const Json& changed) const {
    server_.publish(changed.at("stream"), json_text({{"type", "incident"}, {"incident", changed}}));
  }

 private:
  HttpServer& server_;
};

}  // namespace mscred::server
