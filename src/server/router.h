#pragma once

#include <vector>

#include "net/http_limits.h"
#include "server/access/guard.h"
#include "server/call.h"
#include "server/request_metrics.h"

namespace mscred::server {

struct Route {
  std::string method;
  std::string path;  ///< with at most two {placeholders}
  Access access = Access::admin;
  std::function<Response(Call&)> answer;
  Effort effort = Effort::quick;
  size_t most_body_bytes = kSmallBodyBytes;

  std::string name() const { return method + " " + path; }
};

using Routes = std::vector<Route>;

/// Finds a request's route, has the guard check it, and turns exceptions into responses.
class Router final : public HttpService {
 public:
  /// Without a guard, every route is open to everyone.
  Router(Routes routes, const Guard* guard, RequestMetrics& request_metrics);

  Admission admit(const Request& head) const override;
  std::optional<Response> screen(const Request& head) override;
  Response answer(Request& request) override;
  Response refusal(int status, const std::string& reason) const override;

 private:
  struct Match {
    const Route* route = nullptr;
    std::vector<std::string> subjects;
    std::string methods;  ///< those that the path has
  };

  Match match(const Request& request) const;
  /// Throws unless the request has a route that it may use.
  std::optional<Caller> check(const Request& request, const Match& found) const;
  /// For the exception that is being handled.
  Response failure(const Match& found) const;

  Routes routes_;
  std::vector<std::vector<std::string>> segments_;  ///< of each route's path
  const Guard* guard_;
  RequestMetrics& request_metrics_;
};

}  // namespace mscred::server
