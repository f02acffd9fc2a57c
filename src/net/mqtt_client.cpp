#include "net/mqtt_client.h"

#include <mosquitto.h>
#include <poll.h>
#include <sys/socket.h>

#include <thread>

#include "core/text.h"
#include "net/certificates.h"

namespace mscred {
namespace {

constexpr int kKeepAliveSeconds = 30;
constexpr std::chrono::seconds kAnswerTime{10};
constexpr int kWaitMilliseconds = 100;
// Of the messages that one call returns.
constexpr size_t kMostReceivedBytes = size_t{1} << 20U;
constexpr int kRefusedSubscription = 0x80;

mosquitto* new_client(const std::string& session, void* owner) {
  [[maybe_unused]] static const int started = mosquitto_lib_init();
  mosquitto* const client =
      mosquitto_new(session.empty() ? nullptr : session.c_str(), session.empty(), owner);
  if (client == nullptr) throw Error("libmosquitto did not start");
  return client;
}

const char* or_null(const std::string& text) {
  return text.empty() ? nullptr : text.c_str();
}

MqttClient& owner_of(void* context) {
  return *static_cast<MqttClient*>(context);
}

}  // namespace

Fields::Names MqttClient::fields(Fields::Names more) {
  more.insert(more.begin(), {"url", "username", "password", "ca_file", "cert_file", "key_file"});
  return more;
}

Endpoint MqttClient::read_broker(const Fields& settings) {
  return Endpoint::read(settings, {"mqtt", "mqtts"});
}

bool MqttClient::may_be_in_topic(std::string_view text) {
  return mosquitto_validate_utf8(text.data(), static_cast<int>(text.size())) == MOSQ_ERR_SUCCESS;
}

MqttClient::MqttClient(const Endpoint& broker, const std::string& session)
    : deadline_(std::chrono::steady_clock::now() + kAnswerTime),
      client_(new_client(session, this), mosquitto_destroy) {
  mosquitto* const client = client_.get();
  // Otherwise the library would write each acknowledgement before it hands the message over.
  mosquitto_threaded_set(client, true);
  mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, 1);
  listen();
  check(mosquitto_username_pw_set(client, or_null(broker.username), or_null(broker.password)));
  const bool is_tls = broker.scheme == "mqtts";
  if (is_tls) {
    const std::string authorities = trusted_certificates(broker.ca_file);
    const bool trusts_system = broker.ca_file.empty();
    mosquitto_int_option(client, MOSQ_OPT_TLS_USE_OS_CERTS, trusts_system ? 1 : 0);
    // It wants a place for authorities in any case. None is found under this one.
    check(mosquitto_tls_set(client, or_null(authorities), trusts_system ? "/dev/null" : nullptr,
                            or_null(broker.cert_file), or_null(broker.key_file),
                            [](char*, int, int, void*) { return 0; }));
  }
  const int usual_port = is_tls ? 8883 : 1883;
  if (failure_.empty()) {
    check(mosquitto_connect_async(client, broker.host.c_str(),
                                  broker.port != 0 ? broker.port : usual_port, kKeepAliveSeconds));
  }
}

void MqttClient::listen() {
  mosquitto* const client = client_.get();
  mosquitto_log_callback_set(client, [](mosquitto*, void* self, int level, const char* text) {
    if (level == MOSQ_LOG_ERR) owner_of(self).fail(printable(text));
  });
  mosquitto_connect_callback_set(client, [](mosquitto*, void* self, int code) {
    owner_of(self).is_connected_ = code == 0;
    if (code != 0) owner_of(self).fail(mosquitto_connack_string(code));
  });
  mosquitto_publish_callback_set(client, [](mosquitto*, void* self, int id) {
    owner_of(self).unconfirmed_.erase(id);
    owner_of(self).deadline_ = std::chrono::steady_clock::now() + kAnswerTime;
  });
  mosquitto_subscribe_callback_set(
      client, [](mosquitto*, void* self, int id, int count, const int* granted) {
        if (count != 1 || *granted == kRefusedSubscription)
          return owner_of(self).fail("the broker refuses the subscription");
        owner_of(self).unconfirmed_.erase(id);
      });
  mosquitto_message_callback_set(client, [](mosquitto*, void* self, const mosquitto_message* one) {
    MqttClient& owner = owner_of(self);
    const auto* const bytes = static_cast<const char*>(one->payload);
    const Message& added = owner.received_.emplace_back(
        Message{one->topic, {bytes, bytes + one->payloadlen}, one->retain});
    owner.received_bytes_ += sizeof(Message) + added.topic.size() + added.payload.size();
    // The confirmation may wait behind a backlog.
    owner.deadline_ = std::chrono::steady_clock::now() + kAnswerTime;
  });
}

void MqttClient::fail(const std::string& reason) {
  if (failure_.empty()) failure_ = reason.substr(0, reason.find_last_not_of('.') + 1);
}

void MqttClient::check(int code) {
  if (code != MOSQ_ERR_SUCCESS) fail(mosquitto_strerror(code));
}

bool MqttClient::is_ready(int events, int milliseconds) {
  pollfd socket{.fd = mosquitto_socket(client_.get()), .events = static_cast<short>(events)};
  if (socket.fd < 0) fail("the broker has stopped answering");
  if (socket.fd < 0 || poll(&socket, 1, milliseconds) <= 0) return false;
  // Under TLS, the library goes on trying a connection that has failed.
  if (!is_connected_ && (socket.revents & POLLHUP) != 0) {
    check(mosquitto_loop_read(client_.get(), 1));
    fail("Connection refused");
  }
  return true;
}

std::vector<MqttClient::Message> MqttClient::exchange() {
  mosquitto* const client = client_.get();
  if (!is_settled() && std::chrono::steady_clock::now() > deadline_)
    fail("the broker gave no answer in 10 s");
  if (failure_.empty()) check(mosquitto_loop_misc(client));
  if (failure_.empty()) check(mosquitto_loop_write(client, 1));
  if (!failure_.empty()) throw Error(failure_);
  // During a handshake it always wants to write.
  if (!is_connected_) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  const bool has_more = std::exchange(received_bytes_, 0) >= kMostReceivedBytes;
  is_ready(mosquitto_want_write(client) ? POLLIN | POLLOUT : POLLIN,
           has_more ? 0 : kWaitMilliseconds);
  // TLS may hold bytes that the socket no longer shows. What came before a failure is returned.
  for (bool goes_on = true; goes_on && failure_.empty() && received_bytes_ < kMostReceivedBytes;) {
    const size_t before = received_.size();
    check(mosquitto_loop_read(client, 1));
    goes_on = received_.size() > before || (is_connected_ && is_ready(POLLIN, 0));
  }
  return std::exchange(received_, {});
}

void MqttClient::await(int id) {
  unconfirmed_.insert(id);
  deadline_ = std::chrono::steady_clock::now() + kAnswerTime;
}

void MqttClient::subscribe(const std::string& filter) {
  int id = 0;
  check(mosquitto_subscribe(client_.get(), &id, filter.c_str(), 1));
  await(id);
}

void MqttClient::unsubscribe(const std::string& filter) {
  check(mosquitto_unsubscribe(client_.get(), nullptr, filter.c_str()));
}

void MqttClient::publish(const std::string& topic, std::string_view payload, int quality) {
  int id = 0;
  check(mosquitto_publish(client_.get(), &id, topic.c_str(), static_cast<int>(payload.size()),
                          payload.data(), quality, false));
  await(id);
}

void MqttClient::disconnect() {
  mosquitto_disconnect(client_.get());
  mosquitto_loop_write(client_.get(), 1);
}

}  // namespace mscred
