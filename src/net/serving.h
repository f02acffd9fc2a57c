#pragma once

#include "net/http_server.h"

namespace mscred {

/// Runs a server for as long as it lives itself, so that the service outlives every request.
class Serving {
 public:
  Serving(HttpServer& server, HttpService& service) : server_(server) { server.start(service); }
  ~Serving() { server_.drain(); }
  Serving(const Serving&) = delete;
  Serving& operator=(const Serving&) = delete;

 private:
  HttpServer& server_;
};

}  // namespace mscred
