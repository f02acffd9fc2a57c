#include <fmt/format.h>

#include "core/lists.h"
#include "net/endpoint.h"
#include "sinks/sink.h"

namespace mscred::sinks {

Outcome post_json(const Json& body, const Alert& alert, const Fields& destination, StopRequest stop,
                  std::string_view path) {
  // A proxy gives almost any status while what is behind it is away, so all are tried again.
  constexpr std::array kStatusesOfBadBody{400, 413, 422};
  const std::string text = json_text(body);
  HttpReply reply = call(Endpoint::read(destination).post(path, "application/json", text, stop));
  if (reply.status / 100 == 2) return {};
  if (reply.status == 0) return {Outcome::try_again, reply.failure};
  const std::string reason = fmt::format(
      "HTTP {}{}", reply.status, reply.status / 100 == 3 ? ", and no redirect is followed" : "");
  Outcome outcome = is_listed(kStatusesOfBadBody, reply.status)
                        ? refusal_of(alert, reason)
                        : Outcome{Outcome::try_again, reason};
  outcome.wait_seconds =
      static_cast<double>(std::strtoll(reply.headers["retry-after"].c_str(), nullptr, 10));
  return outcome;
}

}  // namespace mscred::sinks
