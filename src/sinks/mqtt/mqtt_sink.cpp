#include "sinks/mqtt/mqtt_sink.h"

#include <fmt/format.h>

#include "core/text.h"
#include "net/mqtt_client.h"
#include "sinks/alert_text.h"

namespace mscred::sinks {
namespace {

using Publications = std::vector<std::pair<std::string, Json>>;

std::string root_topic(const Fields& destination) {
  return destination.has("topic") ? destination.label("topic", 500) : "mscred";
}

/// One level, whatever the name holds.
std::string topic_level(const std::string& name) {
  if (name.find_first_of("/+#%") == std::string::npos && MqttClient::may_be_in_topic(name))
    return name;
  return percent_encoded(name);
}

Outcome publish_all(const Publications& all, const Fields& destination, StopRequest stop) {
  try {
    MqttClient client(MqttClient::read_broker(destination), "");
    const auto settle = [&] {
      while (!client.is_settled()) {
        stop.throw_if_requested();
        client.exchange();
      }
    };
    settle();
    for (const auto& [topic, body] : all)
      client.publish(root_topic(destination) + '/' + topic, json_text(body), 1);
    settle();
    client.disconnect();
    return {};
  } catch (const Error& error) {
    return {Outcome::try_again, error.what()};
  }
}

}  // namespace

Outcome MqttSink::send(const Alert& alert, const Fields& destination, StopRequest stop) const {
  const std::string topic =
      alert.subject.is_null() ? "test" : topic_level(alert.subject.at("stream")) + "/incident";
  return publish_all({{topic, alert_json(alert)}}, destination, stop);
}

std::optional<Outcome> MqttSink::refresh(const Standing& standing, const Fields& destination,
                                         StopRequest stop) const {
  Publications all;
  for (const Json& stream : standing.health())
    all.emplace_back(topic_level(stream.at("stream")) + "/health", stream);
  if (all.empty()) return std::nullopt;
  return publish_all(all, destination, stop);
}

void MqttSink::check(const Fields& destination) const {
  destination.allow_only(MqttClient::fields({"topic"}));
  MqttClient::read_broker(destination);
  const std::string topic = root_topic(destination);
  if (topic.find_first_of("+#{}") != std::string::npos || topic.starts_with('$') ||
      topic.ends_with('/')) {
    throw FieldError(
        "topic",
        fmt::format("\"topic\" must be a plain start such as plant/alerts, not {}.", quote(topic)));
  }
}

}  // namespace mscred::sinks
