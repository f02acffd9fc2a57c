#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/stop.h"

namespace mscred {

struct Request {
  std::string method;
  std::vector<std::string> path;  ///< its segments, decoded
  std::multimap<std::string, std::string, std::less<>> query;
  std::map<std::string, std::string, std::less<>> headers;  ///< by their names in lower case
  std::string body;
  std::string address;  ///< the client's
  bool wants_websocket = false;
  std::chrono::steady_clock::time_point arrived;  ///< when the last byte was read
  StopRequest abandoned;  ///< The server has stopped, and will send no reply.

  /// Fills `path` and `query`.
  void set_target(std::string_view target);
  /// Both are empty if there is none.
  std::string header(std::string_view name) const;
  std::string parameter(std::string_view name) const;
};

/// What a WebSocket client is sent.
struct Subscription {
  std::string topic;                    ///< empty for all
  std::function<bool()> still_allowed;  ///< asked every few seconds
};

struct Response {
  int status = 200;
  std::string content_type;
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
  std::optional<Subscription> subscription;  ///< makes the connection a WebSocket
};

/// Each has threads of its own, so that long work holds up neither quick requests nor signing in.
enum class Effort : std::uint8_t { quick, slow, password };

/// Turns requests into responses. Many threads call it at once, and no method may throw.
class HttpService {
 public:
  struct Admission {
    std::size_t most_body_bytes = 0;
    Effort effort = Effort::quick;
  };

  virtual ~HttpService() = default;

  /// Before the body is read. It must not block.
  virtual Admission admit(const Request& head) const = 0;
  /// Before a large body is read: the refusal, if the head alone earns one.
  virtual std::optional<Response> screen(const Request& head) = 0;
  virtual Response answer(Request& request) = 0;
  /// For a request that broke a limit, or is no HTTP.
  virtual Response refusal(int status, const std::string& reason) const = 0;
};

}  // namespace mscred
