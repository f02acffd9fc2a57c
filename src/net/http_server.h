#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "net/http.h"
#include "net/tls_identity.h"

namespace mscred {

/// HTTP/1.1 and WebSocket. One thread moves all bytes, and never waits for a client; pools of
/// others run the service.
class HttpServer {
 public:
  /// Takes the port at once; 0 for any free one. Throws if it cannot. `threads`
  /// limits each pool; 0 leaves it to the number of cores.
  HttpServer(const std::string& host, std::uint16_t port, std::size_t threads);
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  /// For the connections that come from now on.
  void use_tls(std::shared_ptr<TlsIdentity> identity);
  bool is_tls() const;

  /// Returns at once. The service must stay until `drain` has returned.
  void start(HttpService& service);
  /// Takes no more requests, and waits for those under way.
  void drain();

  /// To the WebSocket clients of this topic. Any thread may call it, and none waits.
  void publish(std::string topic, std::string message);

  std::string url() const;
  /// With this computer's name in place of 0.0.0.0, which no link can use.
  std::string outside_url() const;
  bool on_loopback() const;
  std::size_t connections() const;
  std::size_t websockets() const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

/// Runs a server for as long as it lives itself, so that the service outlives every request.
class Serving {
 public:
  Serving(HttpServer& server, HttpService& service) : server_(server) { server.start(service); }
  // NOLINTNEXTLINE(bugprone-exception-escape): requests must not outlive the service
  ~Serving() { server_.drain(); }
  Serving(const Serving&) = delete;
  Serving& operator=(const Serving&) = delete;

 private:
  HttpServer& server_;
};

}  // namespace mscred
