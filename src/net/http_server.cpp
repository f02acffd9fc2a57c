#include "net/http_server.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <atomic>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/host_name.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/beast/http.hpp>
#include <set>
#include <thread>

#include "core/text.h"
#include "mscred/error.h"
#include "net/websocket_client.h"

namespace mscred {
namespace {

namespace http = beast::http;
using asio::awaitable;
using Tcp = asio::ip::tcp;
using Parser = http::request_parser<http::string_body>;

// Quick requests wait for their group of writes, and enough others must be free to go on meanwhile.
constexpr unsigned kFewestQuickThreads = 32;
constexpr unsigned kFewestSlowThreads = 2;

std::size_t pool_size(unsigned fewest, unsigned cores_per_thread, std::size_t limit) {
  const std::size_t usual =
      std::max(fewest, std::thread::hardware_concurrency() / cores_per_thread);
  return limit == 0 ? usual : std::min(usual, limit);
}

struct Connection {
  Transport stream;
  beast::flat_buffer buffer{2 * kSmallBodyBytes};  ///< A chunk's size line has no other limit.
  std::optional<Parser> parser;
  std::size_t large_body_bytes = 0;  ///< at most, of the request under way
  unsigned version = 11;
  std::chrono::steady_clock::time_point waiting_since;  ///< for the request under way, or the next

  beast::tcp_stream& tcp() { return stream.next_layer(); }
  bool is_idle() const { return !parser || (!parser->got_some() && buffer.size() == 0); }
};

Request head_of(const WebSocketClient::Head& message, const Tcp::socket& socket) {
  beast::error_code gone;
  Request request{.method = std::string(message.method_string()),
                  .address = socket.remote_endpoint(gone).address().to_string(),
                  .wants_websocket = beast::websocket::is_upgrade(message),
                  .arrived = std::chrono::steady_clock::now()};
  request.set_target(std::string(message.target()));
  for (const auto& field : message) {
    request.headers[boost::to_lower_copy(std::string(field.name_string()))] =
        std::string(field.value());
  }
  return request;
}

awaitable<void> call_now(const std::function<void()>& work) {
  work();
  co_return;
}

awaitable<void> run_on(asio::thread_pool& pool, const std::function<void()>& work) {
  return asio::co_spawn(pool, call_now(work), asio::use_awaitable);
}

awaitable<bool> send_response(Connection& connection, Response response, bool keep_alive,
                              bool head_only) {
  http::response<http::string_body> message;
  message.version(connection.version);
  message.result(static_cast<unsigned>(response.status));
  if (!response.content_type.empty()) message.set(http::field::content_type, response.content_type);
  for (const auto& [name, value] : response.headers) message.insert(name, value);
  message.keep_alive(keep_alive);
  if (response.status >= 200 && response.status != 204)
    message.content_length(response.body.size());
  if (!head_only) message.body() = std::move(response.body);
  beast::error_code error;
  connection.tcp().expires_after(kTransferTime);
  co_await http::async_write(connection.stream, message, into(error));
  co_return !error;
}

/// Returns false if the client leaves, or stays silent for too long.
awaitable<bool> await_request(Connection& connection) {
  connection.waiting_since = std::chrono::steady_clock::now();
  if (connection.buffer.size() > 0) co_return true;
  beast::error_code error;
  connection.tcp().expires_after(kIdleTime);
  const auto room =
      connection.buffer.prepare(beast::read_size(connection.buffer, kMostHeaderBytes));
  const std::size_t bytes = co_await connection.stream.async_read_some(room, into(error));
  connection.buffer.commit(bytes);
  co_return !error;
}

/// Closing on unread bytes would reset the connection, and the client would never see why.
awaitable<void> refuse_and_linger(Connection& connection, Response response) {
  co_await send_response(connection, std::move(response), false, false);
  beast::error_code error;
  std::ignore = connection.tcp().socket().shutdown(Tcp::socket::shutdown_send, error);
  connection.tcp().expires_after(std::chrono::seconds(2));
  connection.buffer.clear();
  while (!error)
    co_await connection.stream.async_read_some(connection.buffer.prepare(kSmallBodyBytes),
                                               into(error));
}

/// The usual limit of 1,024 files leaves too few beside the connections.
void allow_more_files() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 2 * kMostConnections));
  setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace

class HttpServer::Loop {
 public:
  Loop(const std::string& host, std::uint16_t port, std::size_t threads)
      : quick_(pool_size(kFewestQuickThreads, 1, threads)),
        slow_(pool_size(kFewestSlowThreads, 2, threads)) {
    allow_more_files();
    try {
      const auto found = Tcp::resolver(io_).resolve(host == "localhost" ? "127.0.0.1" : host,
                                                    std::to_string(port));
      acceptor_ = Tcp::acceptor(io_, found.begin()->endpoint());
      endpoint = acceptor_.local_endpoint();
    } catch (const boost::system::system_error& error) {
      throw Error(fmt::format("cannot listen on {} port {}: {}. Choose another `host` or `port`.",
                              quote(host), port, error.code().message()));
    }
  }

  void start(HttpService& service) {
    service_ = &service;
    asio::co_spawn(io_, accept_all(), asio::detached);
    thread_ = std::thread([this] { io_.run(); });
  }

  void drain() {
    if (!thread_.joinable()) return;
    asio::co_spawn(io_, wind_down(), asio::detached);
    thread_.join();
    abandoned_ = true;
    for (asio::thread_pool* pool : {&quick_, &slow_, &passwords_}) {
      pool->stop();
      pool->join();
    }
  }

  void publish(std::string topic, std::string text) {
    asio::post(io_, [this, topic = std::move(topic),
                     message = std::make_shared<const std::string>(std::move(text))] {
      for (WebSocketClient* client : clients_) client->offer(topic, message);
    });
  }

  Tcp::endpoint endpoint;
  std::atomic<std::shared_ptr<TlsIdentity>> identity;
  std::atomic<std::size_t> connections = 0;
  std::atomic<std::size_t> websockets = 0;

 private:
  /// Keeps an item in a set for as long as it lives itself.
  template <class Item>
  class Membership {
   public:
    Membership(std::set<Item*>& set, Item& item, std::atomic<std::size_t>& size)
        : set_(set), item_(&item), size_(size) {
      set_.insert(item_);
      ++size_;
    }
    ~Membership() {
      set_.erase(item_);
      --size_;
    }
    Membership(const Membership&) = delete;
    Membership& operator=(const Membership&) = delete;

   private:
    std::set<Item*>& set_;
    Item* item_;
    std::atomic<std::size_t>& size_;
  };

  awaitable<void> pause() {
    asio::steady_timer timer(io_, std::chrono::milliseconds(20));
    co_await timer.async_wait(asio::use_awaitable);
  }

  awaitable<void> accept_all() {
    while (!draining_) {
      beast::error_code error;
      Tcp::socket socket = co_await acceptor_.async_accept(into(error));
      if (error) {
        co_await pause();
      } else {
        std::ignore = socket.set_option(Tcp::no_delay(true), error);
        asio::co_spawn(io_, serve(std::move(socket)), asio::detached);
      }
    }
  }

  awaitable<void> wind_down() {
    draining_ = true;
    acceptor_.close();
    const auto end = std::chrono::steady_clock::now() + kDrainTime;
    while (open_.size() > clients_.size() && std::chrono::steady_clock::now() < end) {
      co_await pause();
      for (Connection* connection : open_) {
        if (connection->is_idle()) connection->tcp().close();
      }
    }
    for (WebSocketClient* client : clients_) client->leave();
    const auto farewell_end = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    while (!clients_.empty() && std::chrono::steady_clock::now() < farewell_end) co_await pause();
    io_.stop();
  }

  awaitable<void> serve(Tcp::socket socket) {
    Connection connection{Transport(std::move(socket), identity.load())};
    if (open_.size() >= kMostConnections && !close_longest_idle()) {
      if (connection.stream.is_tls()) co_return;
      Response refusal = service_->refusal(
          503, fmt::format("the server has its limit of {} connections.", kMostConnections));
      co_await refuse_and_linger(connection, std::move(refusal));
      co_return;
    }
    const Membership member(open_, connection, connections);
    beast::error_code error;
    if (connection.stream.is_tls()) {
      connection.waiting_since = std::chrono::steady_clock::now();
      connection.tcp().expires_after(kHeadTime);
      co_await connection.stream.async_handshake(into(error));
    }
    for (bool more = !error; more;) more = co_await exchange(connection);
  }

  /// Returns whether any connection was idle.
  bool close_longest_idle() {
    Connection* longest = nullptr;
    for (Connection* other : open_) {
      if (!other->is_idle() || !other->tcp().socket().is_open()) continue;
      if (longest != nullptr && other->waiting_since >= longest->waiting_since) continue;
      if (beast::error_code gone; other->tcp().socket().available(gone) == 0) longest = other;
    }
    if (longest != nullptr) longest->tcp().close();
    return longest != nullptr;
  }

  /// Reads a request into `request`. Returns the refusal if it earns one; that has the status 0 if
  /// there is nobody to tell.
  awaitable<std::optional<Response>> read(Connection& connection, Parser& parser, Request& request,
                                          Effort& effort) {
    beast::error_code error;
    parser.header_limit(kMostHeaderBytes);
    parser.body_limit(std::numeric_limits<std::uint64_t>::max());
    connection.tcp().expires_after(kHeadTime);
    co_await http::async_read_header(connection.stream, connection.buffer, parser, into(error));
    if (error) co_return refusal_for(error, 0);

    request = head_of(parser.get(), connection.tcp().socket());
    request.abandoned = StopRequest(abandoned_);
    connection.version = parser.get().version();
    const HttpService::Admission admission = service_->admit(request);
    const std::uint64_t length = parser.content_length().value_or(0);
    std::optional<Response> refusal;
    if (parser.chunked() || length > kSmallBodyBytes) {
      const std::function<void()> screen = [&] { refusal = service_->screen(request); };
      co_await run_on(quick_, screen);
    }
    if (refusal) co_return refusal;
    if (length > admission.most_body_bytes)
      co_return refusal_for(http::error::body_limit, admission.most_body_bytes);
    if (!make_room(connection, parser.chunked() ? admission.most_body_bytes : length)) {
      Response busy = service_->refusal(503, "too many large bodies are under way. Send it again.");
      busy.headers.emplace_back("Retry-After", "5");
      co_return busy;
    }
    if (beast::iequals(request.header("expect"), "100-continue")) {
      Response go_on;
      go_on.status = 100;
      co_await send_response(connection, std::move(go_on), true, true);
    }
    parser.body_limit(admission.most_body_bytes);
    connection.tcp().expires_after(kTransferTime);
    // Beast reads no more at once than the buffer has room for.
    if (length > kSmallBodyBytes) connection.buffer.reserve(kSmallBodyBytes);
    if (!parser.is_done())
      co_await http::async_read(connection.stream, connection.buffer, parser, into(error));
    if (error) co_return refusal_for(error, admission.most_body_bytes);
    request.body = std::move(parser.get().body());
    request.arrived = std::chrono::steady_clock::now();
    effort = request.body.size() > kSmallBodyBytes ? Effort::slow : admission.effort;
    co_return std::nullopt;
  }

  bool make_room(Connection& connection, std::size_t body_bytes) const {
    if (body_bytes <= kSmallBodyBytes) return true;
    std::size_t total = body_bytes;
    for (const Connection* other : open_) total += other->large_body_bytes;
    if (total > kMostBodyBytesAtOnce) return false;
    connection.large_body_bytes = body_bytes;
    return true;
  }

  asio::thread_pool& pool_for(Effort effort) {
    if (effort == Effort::password) return passwords_;
    return effort == Effort::slow ? slow_ : quick_;
  }

  Response refusal_for(beast::error_code error, std::size_t most_body_bytes) const {
    if (error == http::error::header_limit)
      return service_->refusal(
          431, fmt::format("the headers are over the limit of {} KiB.", kMostHeaderBytes >> 10U));
    if (error == http::error::body_limit) {
      const bool large = most_body_bytes > kSmallBodyBytes;
      return service_->refusal(
          413,
          fmt::format("the body is over the limit of {} {}", most_body_bytes >> (large ? 20U : 10U),
                      large ? "MiB. Send fewer rows at a time." : "KiB."));
    }
    const bool malformed =
        error.category() == make_error_code(http::error::bad_method).category() &&
        error != http::error::end_of_stream && error != http::error::partial_message;
    return malformed ? service_->refusal(400, "this is no HTTP request: " + error.message() + ".")
                     : Response{.status = 0};
  }

  /// Returns whether the connection takes another request.
  awaitable<bool> exchange(Connection& connection) {
    Parser& parser = connection.parser.emplace();
    const bool asked = co_await await_request(connection);
    if (!asked) co_return false;
    Request request;
    Effort effort = Effort::quick;
    std::optional<Response> refusal = co_await read(connection, parser, request, effort);
    if (refusal) {
      if (refusal->status != 0) co_await refuse_and_linger(connection, std::move(*refusal));
      co_return false;
    }
    Response response;
    const std::function<void()> answer = [&] { response = service_->answer(request); };
    co_await run_on(pool_for(effort), answer);
    connection.large_body_bytes = 0;
    if (response.subscription) {
      co_await subscribe(connection, parser.get(), *response.subscription);
      co_return false;
    }
    const bool keep_alive = parser.get().keep_alive() && !draining_;
    const bool sent = co_await send_response(connection, std::move(response), keep_alive,
                                             request.method == "HEAD");
    co_return sent&& keep_alive;
  }

  static awaitable<void> listen_to(std::shared_ptr<WebSocketClient> client) {
    co_await client->listen();
  }

  awaitable<void> subscribe(Connection& connection, const WebSocketClient::Head& head,
                            const Subscription& subscription) {
    connection.tcp().expires_never();
    const auto client =
        std::make_shared<WebSocketClient>(std::move(connection.stream), subscription.topic);
    const Membership member(clients_, *client, websockets);
    co_await client->accept(head);
    asio::co_spawn(io_, listen_to(client), asio::detached);
    bool allowed = true;
    const std::function<void()> check = [&] { allowed = subscription.still_allowed(); };
    while (client->is_open()) {
      co_await client->send_for(std::chrono::seconds(2));
      co_await run_on(quick_, check);
      if (!allowed) client->expel();
    }
  }

  // The sets outlive `io_`, whose end destroys the coroutines that are in them.
  std::set<Connection*> open_;
  std::set<WebSocketClient*> clients_;
  HttpService* service_ = nullptr;
  bool draining_ = false;
  std::atomic<bool> abandoned_ = false;
  asio::io_context io_{1};
  asio::thread_pool quick_;
  asio::thread_pool slow_;
  asio::thread_pool passwords_{1};
  Tcp::acceptor acceptor_{io_};
  std::thread thread_;
};

HttpServer::HttpServer(const std::string& host, std::uint16_t port, std::size_t threads)
    : loop_(std::make_unique<Loop>(host, port, threads)) {}

HttpServer::~HttpServer() = default;

void HttpServer::start(HttpService& service) {
  loop_->start(service);
}

void HttpServer::drain() {
  loop_->drain();
}

void HttpServer::publish(std::string topic, std::string message) {
  loop_->publish(std::move(topic), std::move(message));
}

void HttpServer::use_tls(std::shared_ptr<TlsIdentity> identity) {
  loop_->identity = std::move(identity);
}

bool HttpServer::is_tls() const {
  return loop_->identity.load() != nullptr;
}

std::string HttpServer::url() const {
  const asio::ip::address address = loop_->endpoint.address();
  return fmt::format(fmt::runtime(address.is_v6() ? "{}://[{}]:{}" : "{}://{}:{}"),
                     is_tls() ? "https" : "http", address.to_string(), loop_->endpoint.port());
}

std::string HttpServer::outside_url() const {
  if (!loop_->endpoint.address().is_unspecified()) return url();
  return fmt::format("{}://{}:{}", is_tls() ? "https" : "http", asio::ip::host_name(),
                     loop_->endpoint.port());
}

bool HttpServer::on_loopback() const {
  return loop_->endpoint.address().is_loopback();
}

std::size_t HttpServer::connections() const {
  return loop_->connections;
}

std::size_t HttpServer::websockets() const {
  return loop_->websockets;
}

}  // namespace mscred
