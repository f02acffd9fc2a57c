#pragma once

#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/websocket/teardown.hpp>
#include <functional>

#include "net/tls_identity.h"

namespace mscred {

namespace asio = boost::asio;
namespace beast = boost::beast;

/// A client's connection, plain or in TLS. It is one type for both, so that Beast is compiled once.
/// All its handlers must run on one thread.
class Transport {
 public:
  using executor_type = beast::tcp_stream::executor_type;  // NOLINT(readability-identifier-naming)

  /// It is plain if there is no identity.
  Transport(asio::ip::tcp::socket socket, std::shared_ptr<TlsIdentity> identity);
  Transport(Transport&& other) noexcept;
  ~Transport();

  executor_type get_executor() { return next_layer().get_executor(); }
  beast::tcp_stream& next_layer();
  bool is_tls() const;

  /// Only in TLS.
  template <class Token>
  auto async_handshake(Token&& token) {
    return start(std::forward<Token>(token), [this](Done done) { handshake(std::move(done)); });
  }

  template <class Buffers, class Token>
  auto async_read_some(const Buffers& buffers, Token&& token) {
    return start(std::forward<Token>(token), [this, list = listed<asio::mutable_buffer>(buffers)](
                                                 Done done) { read(list, std::move(done)); });
  }

  template <class Buffers, class Token>
  auto async_write_some(const Buffers& buffers, Token&& token) {
    return start(std::forward<Token>(token), [this, list = listed<asio::const_buffer>(buffers)](
                                                 Done done) { write(list, std::move(done)); });
  }

 private:
  using Signature = void(beast::error_code, std::size_t);
  using Done = std::function<Signature>;
  struct Layers;

  template <class Buffer, class Buffers>
  static std::vector<Buffer> listed(const Buffers& buffers) {
    std::vector<Buffer> list;
    for (auto one = asio::buffer_sequence_begin(buffers); one != asio::buffer_sequence_end(buffers);
         ++one)
      list.emplace_back(*one);
    return list;
  }

  template <class Token>
  static auto start(Token&& token, std::function<void(Done)> operation) {
    const auto initiate = [](auto handler, const std::function<void(Done)>& begin) {
      // A handler cannot be copied.
      begin([own = std::make_shared<decltype(handler)>(std::move(handler))](
                beast::error_code error, std::size_t bytes) { std::move (*own)(error, bytes); });
    };
    return asio::async_initiate<Token, Signature>(initiate, token, std::move(operation));
  }

  void handshake(Done done);
  void read(const std::vector<asio::mutable_buffer>& buffers, Done done);
  void write(const std::vector<asio::const_buffer>& buffers, Done done);

  std::unique_ptr<Layers> layers_;
};

/// Beast finds this by its name, to end a WebSocket.
template <class Handler>
void async_teardown(beast::role_type role, Transport& transport, Handler&& handler) {
  beast::websocket::async_teardown(role, transport.next_layer().socket(),
                                   std::forward<Handler>(handler));
}

}  // namespace mscred
