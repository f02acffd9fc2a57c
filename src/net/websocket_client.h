#pragma once

// A part of http_server.cpp. It is a header because Beast takes long to compile.

#include <boost/asio/awaitable.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/websocket.hpp>
#include <deque>
#include <memory>

#include "net/http.h"
#include "net/http_limits.h"
#include "net/transport.h"

namespace mscred {

using Message = std::shared_ptr<const std::string>;

/// Lets an operation be awaited with its failure in `error`, not thrown.
inline auto into(beast::error_code& error) {
  return asio::redirect_error(asio::use_awaitable, error);
}

/// A subscriber, and the messages that it has not taken yet. Only the loop's thread touches it.
class WebSocketClient {
 public:
  using Head = beast::http::request<beast::http::string_body>;

  WebSocketClient(Transport transport, std::string topic)
      : stream_(std::move(transport)), topic_(std::move(topic)), wake_(stream_.get_executor()) {
    stream_.set_option(
        beast::websocket::stream_base::timeout{.handshake_timeout = std::chrono::seconds(2),
                                               .idle_timeout = 2 * kIdleTime,
                                               .keep_alive_pings = true});
    stream_.read_message_max(kSmallBodyBytes);
  }

  bool is_open() const { return open_; }

  asio::awaitable<void> accept(const Head& head) {
    beast::error_code error;
    co_await stream_.async_accept(head, into(error));
    if (error) drop();
  }

  /// Clients have nothing to say, but their pings and farewells must be read.
  asio::awaitable<void> listen() {
    beast::error_code error;
    for (beast::flat_buffer ignored; !error; ignored.clear())
      co_await stream_.async_read(ignored, into(error));
    drop();
  }

  void offer(const std::string& topic, const Message& message) {
    if (!open_ || leaving_ || (!topic_.empty() && topic != topic_)) return;
    if (backlog_bytes_ > kMostBacklogBytes) return drop();
    backlog_.push_back(message);
    backlog_bytes_ += message->size();
    wake_.cancel();
  }

  /// Returns when the time is up, or the client is leaving.
  asio::awaitable<void> send_for(std::chrono::seconds time) {
    const auto end = std::chrono::steady_clock::now() + time;
    beast::error_code error;
    while (open_ && std::chrono::steady_clock::now() < end) {
      if (!backlog_.empty()) {
        const Message message = std::move(backlog_.front());
        backlog_.pop_front();
        backlog_bytes_ -= message->size();
        co_await stream_.async_write(asio::buffer(*message), into(error));
        if (error) drop();
      } else if (leaving_) {
        co_await stream_.async_close(beast::websocket::close_code::going_away, into(error));
        drop();
      } else {
        wake_.expires_at(end);
        co_await wake_.async_wait(into(error));
      }
    }
  }

  /// Says farewell, after the backlog.
  void leave() {
    leaving_ = true;
    wake_.cancel();
  }

  /// Says farewell without the backlog.
  void expel() {
    backlog_.clear();
    leave();
  }

  void drop() {
    open_ = false;
    backlog_.clear();
    beast::get_lowest_layer(stream_).close();
    wake_.cancel();
  }

 private:
  beast::websocket::stream<Transport, false> stream_;
  std::string topic_;
  asio::steady_timer wake_;
  std::deque<Message> backlog_;
  std::size_t backlog_bytes_ = 0;
  bool open_ = true;
  bool leaving_ = false;
};

}  // namespace mscred
