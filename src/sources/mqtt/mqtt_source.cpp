#include "sources/mqtt/mqtt_source.h"

#include <random>

#include "core/refuse.h"
#include "core/text.h"
#include "net/mqtt_client.h"
#include "sources/mqtt/arrival_clock.h"
#include "sources/mqtt/sparkplug.h"
#include "sources/series_names.h"

namespace mscred::sources {
namespace {

constexpr size_t kMostPayloadBytes = size_t{4} << 20U;

auto checked_broker(const Fields& settings) {
  settings.allow_only(MqttClient::fields({"topic", "stream", "client_id", "timezone", "rebirth"}));
  return MqttClient::read_broker(settings);
}

}  // namespace

/// Turns one connection's messages into batches.
class MqttSource::Reader {
 public:
  Reader(const MqttSource& settings, SourceHost& host)
      : sparkplug(host),
        settings_(settings),
        clock_([&host](const std::string& stream) { return host.pace(stream); }, ticks_now()) {}

  SeriesBatch read(std::span<const MqttClient::Message> messages) {
    SeriesBatch batch;
    for (const MqttClient::Message& message : messages) {
      try {
        add(message, batch);
      } catch (const InputError& error) {
        batch.skip("a message on {}: {}", quote(message.topic), error.what());
      }
    }
    return batch;
  }

  Sparkplug sparkplug;

 private:
  struct Arrived {
    std::optional<std::int64_t> time;
    std::int64_t now = 0;
    double value = 0;
  };

  void add(const MqttClient::Message& message, SeriesBatch& batch) {
    const std::optional<TopicPattern::Match> match = settings_.topic_.match(message.topic);
    if (!match) refuse("it does not fit the topic.");
    if (message.payload.size() > kMostPayloadBytes) refuse("it is over the limit of 4 MiB.");
    const std::int64_t now = ticks_now();
    std::string stream = settings_.topic_.has_stream() ? match->stream : settings_.stream_;
    Sparkplug::Reading reading;
    std::string prefix;
    if (settings_.is_sparkplug_) {
      reading = sparkplug.read(message.topic, message.payload);
      if (stream.empty()) stream = reading.stream;
      // Two senders in one stream may have metrics of the same name.
      for (const std::string& sender : reading.senders) {
        if (stream.find(sender) == std::string::npos) prefix += sender + '.';
      }
    } else {
      reading.rows = read_payload(message.payload, match->signal, settings_.zone_, now);
    }
    stream = as_stream_name(stream);
    for (const auto& [time, values] : reading.rows) {
      // It may be from any time, and comes again with each subscription.
      if (!time && message.is_retained) continue;
      for (const auto& [name, value] : values)
        add_point(stream, printable(prefix + name, kLongestSeriesName + 1), {time, now, value},
                  batch);
    }
    if (reading.unknown > 0) refuse("no birth has named {}.", counted(reading.unknown, "metric"));
  }

  void add_point(const std::string& stream, const std::string& signal, const Arrived& point,
                 SeriesBatch& batch) {
    Series* const series = batch.series(stream, signal);
    if (series == nullptr) return;
    batch.add(series,
              {point.time ? *point.time : clock_.time_of(stream, signal, point.now), point.value});
  }

  const MqttSource& settings_;
  ArrivalClock clock_;
};

MqttSource::MqttSource(const Fields& settings)
    : broker_(checked_broker(settings)),
      topic_(in_field("topic", [&] { return TopicPattern(settings.label("topic", 1000)); })),
      stream_(settings.has("stream") ? settings.label("stream", 200) : ""),
      client_id_(settings.has("client_id") ? settings.label("client_id", 200) : ""),
      zone_(in_field("timezone", [&] { return TimeZone(settings.text_or("timezone", "UTC")); })),
      is_sparkplug_(settings.text("topic").starts_with(kSparkplugRoot)),
      asks_for_births_(!settings.has("rebirth") || settings.flag("rebirth")) {
  if (topic_.has_stream() && !stream_.empty())
    throw FieldError("stream", "the topic names the stream already.");
  if (!topic_.has_stream() && stream_.empty() && !is_sparkplug_)
    throw FieldError("topic",
                     R"(the topic needs a level {stream}, or else the source a "stream".)");
}

void MqttSource::run(SourceHost& host, StopRequest stop) {
  // Two servers on one broker must not share a session.
  Json session = host.cursor("session");
  if (session.is_null()) {
    std::random_device random;
    session = {{"id", fmt::format("mscred{:08x}{:08x}", random(), random())},
               {"filter", topic_.filter()}};
    host.save_cursor("session", session);
  }
  MqttClient client(broker_, client_id_.empty() ? session.at("id").get<std::string>() : client_id_);
  Reader reader(*this, host);
  bool has_subscribed = false;
  bool is_up = false;
  while (!stop.requested()) {
    if (const auto messages = client.exchange(); !messages.empty()) {
      SeriesBatch batch = reader.read(messages);
      reader.sparkplug.save();
      host.store(std::move(batch));
    }
    if (!client.is_connected()) continue;
    if (!std::exchange(has_subscribed, true)) {
      if (session.at("filter") != topic_.filter()) client.unsubscribe(session.at("filter"));
      client.subscribe(topic_.filter());
    }
    if (!is_up && client.is_settled()) {
      session["filter"] = topic_.filter();
      host.save_cursor("session", session);
      host.note_up();
      is_up = true;
    }
    for (const std::string& topic : reader.sparkplug.take_rebirth_topics()) {
      if (asks_for_births_) client.publish(topic, Sparkplug::rebirth_request(ticks_now()), 0);
    }
  }
  client.disconnect();
}

}  // namespace mscred::sources
