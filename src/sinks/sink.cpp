#include "sinks/sink.h"

#include "core/lists.h"
#include "net/endpoint.h"
#include "sinks/alertmanager/alertmanager_sink.h"
#include "sinks/email/email_sink.h"
#include "sinks/mqtt/mqtt_sink.h"
#include "sinks/slack/slack_sink.h"
#include "sinks/webhook/webhook_sink.h"

namespace mscred::sinks {

Sinks all_sinks() {
  return {
      {"webhook", std::make_shared<WebhookSink>()},
      {"slack", std::make_shared<SlackSink>()},
      {"alertmanager", std::make_shared<AlertmanagerSink>()},
      {"email", std::make_shared<EmailSink>()},
      {"mqtt", std::make_shared<MqttSink>()},
  };
}

const Sink& sink_of_kind(const Sinks& sinks, const std::string& kind) {
  const auto names = mapped(sinks, [](const auto& one) { return std::string_view(one.first); });
  return *sinks[Fields(Json{{"kind", kind}}).choice("kind", names)].second;
}

void Sink::check(const Fields& destination) const {
  destination.allow_only(http_fields());
  Endpoint::read(destination);
}

Outcome refusal_of(const Alert& alert, std::string reason) {
  constexpr std::int64_t kRetrySeconds = 300;
  return {alert.age_seconds > kRetrySeconds ? Outcome::refused : Outcome::try_again,
          std::move(reason)};
}

}  // namespace mscred::sinks
