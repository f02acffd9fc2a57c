#pragma once

#include <set>

#include "net/endpoint.h"

struct mosquitto;

namespace mscred {

/// One connection to a broker, in MQTT 3.1.1. Nothing is sent but in `exchange`, so a message is
/// acknowledged only by the call after the one that returned it. Each method may throw `Error`,
/// and the connection is then of no more use.
class MqttClient {
 public:
  struct Message {
    std::string topic;
    std::string payload;
    bool is_retained = false;  ///< The broker has kept it from before the subscription.
  };

  /// The settings' fields, and some more.
  static Fields::Names fields(Fields::Names more);
  static Endpoint read_broker(const Fields& settings);
  /// Brokers refuse some characters, and all that is no UTF-8.
  static bool may_be_in_topic(std::string_view text);

  /// With a `session`, the broker keeps its subscriptions and their messages while it is away.
  MqttClient(const Endpoint& broker, const std::string& session);
  MqttClient(const MqttClient&) = delete;
  MqttClient& operator=(const MqttClient&) = delete;

  /// Sends what is queued, and waits a moment for what comes.
  std::vector<Message> exchange();
  bool is_connected() const { return is_connected_; }
  /// Whether the broker has also confirmed all that was asked of it.
  bool is_settled() const { return is_connected_ && unconfirmed_.empty(); }

  // These need it to be connected.
  void subscribe(const std::string& filter);
  void unsubscribe(const std::string& filter);
  void publish(const std::string& topic, std::string_view payload, int quality);
  /// Sends what is queued first.
  void disconnect();

 private:
  void listen();
  void check(int code);
  void fail(const std::string& reason);
  void await(int id);
  bool is_ready(int events, int milliseconds);

  std::vector<Message> received_;
  std::size_t received_bytes_ = 0;
  std::set<int> unconfirmed_;
  std::chrono::steady_clock::time_point deadline_;  ///< for the next answer, while unsettled
  bool is_connected_ = false;
  std::string failure_;
  std::unique_ptr<mosquitto, void (*)(mosquitto*)> client_;
};

}  // namespace mscred
