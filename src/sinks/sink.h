#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>

#include "core/stop.h"
#include "formats/json/fields.h"

namespace mscred::sinks {

struct Alert {
  std::int64_t id = 0;  ///< the same at every attempt
  std::int64_t age_seconds = 0;
  std::string rule;
  std::string event;     ///< opened, worsened, reminder, closed, test or response
  std::string text;      ///< for a person; empty for a response
  std::string link;      ///< into the dashboard
  Json subject;          ///< the incident or the response; null for a test
  bool is_over = false;  ///< Its incident has ended since it was queued.
};

/// How a rule's streams stand now. Each is worked out only if it is called.
struct Standing {
  std::function<std::vector<Alert>()> open;  ///< the incidents that the rule has heard of
  std::function<Json()> health;              ///< an object for each stream
};

struct Outcome {
  enum State : std::uint8_t { delivered, try_again, refused };

  State state = delivered;
  std::string reason;       ///< Users see it, so it must not hold the URL, which is a secret.
  double wait_seconds = 0;  ///< at least, before the next attempt
};

/// One way for alerts to leave. Many threads call it at once. Order and retries are not its job.
/// `destination` is a rule's "url", with the fields that only this kind has.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual Outcome send(const Alert& alert, const Fields& destination, StopRequest stop) const = 0;
  /// Throws `FieldError` for one that it cannot use. By default it takes what HTTP needs.
  virtual void check(const Fields& destination) const;
  /// Between two attempts of one rule.
  virtual std::chrono::milliseconds pause() const { return {}; }

  /// For a destination that must be told again and again: how often, and what. It is called only
  /// while no alert of the rule waits, and returns none if there was nothing to tell.
  virtual std::optional<std::chrono::seconds> refresh_period() const { return std::nullopt; }
  virtual std::optional<Outcome> refresh(const Standing& /*standing*/,
                                         const Fields& /*destination*/,
                                         StopRequest /*stop*/) const {
    return std::nullopt;
  }
};

/// By the names that a rule gives as its "kind".
using Sinks = std::vector<std::pair<std::string, std::shared_ptr<const Sink>>>;

Sinks all_sinks();
/// Throws `FieldError` for an unknown kind.
const Sink& sink_of_kind(const Sinks& sinks, const std::string& kind);

/// A destination's "no" may be about the one alert, which must not hold up later ones for long.
Outcome refusal_of(const Alert& alert, std::string reason);

/// For sinks that speak HTTP: posts the body to `path` under the URL, and reads the reply.
Outcome post_json(const Json& body, const Alert& alert, const Fields& destination, StopRequest stop,
                  std::string_view path = "");

}  // namespace mscred::sinks
