#include "server/router.h"
#include "core/option_names.h"

#include "runtime/log.h"
#include "server/http_error.h"

namespace mscred::server {
namespace {

Response with_safety_headers(Response response) {
  const auto is_policy = [](const auto& header) {
    return header.first == "Content-Security-Policy";
  };
  if (std::ranges::none_of(response.headers, is_policy)) {
    response.headers.emplace_back(
        "Content-Security-Policy",
        "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
        "frame-ancestors 'none'; base-uri 'none'; form-action 'self'");
  }
  response.headers.insert(response.headers.end(), {{"X-Content-Type-Options", "nosniff"},
                                                   {"Referrer-Policy", "same-origin"},
                                                   {"Cache-Control", "no-store"}});
  return response;
}

std::string name_or_other(const Route* route) {
  return route != nullptr ? route->name() : "other";
}

}  // namespace

Router::Router(Routes routes, const Guard* guard, RequestMetrics& request_metrics)
    : routes_(std::move(routes)), guard_(guard), request_metrics_(request_metrics) {
  for (const Route& route : routes_) {
    Request pattern;
    pattern.set_target(route.path);
    segments_.push_back(pattern.path);
  }
}

Router::Match Router::match(const Request& request) const {
  Match found;
  const std::string method = request.method == "HEAD" ? "GET" : request.method;
  for (size_t i = 0; i < routes_.size(); ++i) {
    std::vector<std::string> subjects;
    const auto fits = [&](const std::string& pattern, const std::string& segment) {
      if (pattern.starts_with('{')) subjects.push_back(segment);
      return pattern.starts_with('{') || pattern == segment;
    };
    if (!std::ranges::equal(segments_[i], request.path, fits)) continue;
    subjects.resize(2);
    if (routes_[i].method == method) return {&routes_[i], subjects};
    found.methods += (found.methods.empty() ? "" : ", ") + routes_[i].method;
  }
  return found;
}

std::optional<Caller> Router::check(const Request& request, const Match& found) const {
  if (found.route != nullptr)
    return guard_ != nullptr ? guard_->admit(request, found.route->access) : std::nullopt;
  if (found.methods.empty()) not_found("such route");
  throw HttpError(405, "this path takes only " + found.methods + ".");
}

HttpService::Admission Router::admit(const Request& head) const {
  const Route* route = match(head).route;
  if (route == nullptr) return {.most_body_bytes = kSmallBodyBytes};
  return {route->most_body_bytes, route->effort};
}

std::optional<Response> Router::screen(const Request& head) {
  const Match found = match(head);
  try {
    check(head, found);
    return std::nullopt;
  } catch (const std::exception&) {
    Response response = failure(found);
    request_metrics_.add(name_or_other(found.route), response.status, head.arrived);
    return response;
  }
}

Response Router::answer(Request& request) {
  const Match found = match(request);
  Response response;
  try {
    const std::optional<Caller> caller = check(request, found);
    Call call{request, found.subjects[0], found.subjects[1], caller};
    response = with_safety_headers(found.route->answer(call));
  } catch (const std::exception&) {
    response = failure(found);
  }
  request_metrics_.add(name_or_other(found.route), response.status, request.arrived);
  return response;
}

Response Router::failure(const Match& found) const {
  try {
    throw;
  } catch (const HttpError& error) {
    Response response = refusal(error.status, error.what());
    if (error.status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
    if (error.status == 405) response.headers.emplace_back("Allow", found.methods);
    if (error.retry_after > 0)
      response.headers.emplace_back("Retry-After", std::to_string(error.retry_after));
    return response;
  } catch (const NotFound& error) {
    return refusal(404, error.what());
  } catch (const Conflict& error) {
    return refusal(409, error.what());
  } catch (const Busy& error) {
    Response response = refusal(503, error.what());
    response.headers.emplace_back("Retry-After", "1");
    return response;
  } catch (const Interrupted&) {
    return refusal(503, "the server is stopping.");
  } catch (const InputError& error) {
    return refusal(400, with_flags(error.what()));
  } catch (const SQLite::Exception& error) {
    log_line("{} failed in the database: {}", name_or_other(found.route), error.what());
    return refusal(503, fmt::format("the database failed: {}. Nothing was changed.", error.what()));
  } catch (const std::exception& error) {
    log_line("{} failed: {}", name_or_other(found.route), error.what());
    return refusal(500, "the server failed. Its log has the cause.");
  }
}

Response Router::refusal(int status, const std::string& reason) const {
  return with_safety_headers(json_response({{"error", reason}}, status));
}

}  // namespace mscred::server
