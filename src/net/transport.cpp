#include "net/transport.h"

#include <fmt/format.h>

#include <boost/asio/ssl.hpp>
#include <optional>

#include "core/text.h"
#include "formats/json/fields.h"

namespace mscred {

struct TlsIdentity {
  asio::ssl::context context{asio::ssl::context::tls_server};
};

std::shared_ptr<TlsIdentity> load_tls_identity(const std::filesystem::path& certificates,
                                               const std::filesystem::path& key) {
  auto identity = std::make_shared<TlsIdentity>();
  asio::ssl::context& context = identity->context;
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  // Otherwise OpenSSL would ask the terminal for an encrypted key's password.
  context.set_password_callback([](size_t, auto) { return std::string(); });
  beast::error_code error;
  if (context.use_certificate_chain_file(certificates, error)) {
    throw FieldError("tls_cert", fmt::format("{} holds no certificate in PEM, or cannot be read.",
                                             quote(certificates.string())));
  }
  if (context.use_private_key_file(key, asio::ssl::context::pem, error) ||
      SSL_CTX_check_private_key(context.native_handle()) != 1) {
    ERR_clear_error();
    throw FieldError("tls_key",
                     fmt::format("{} is not the certificate's key, in PEM and with no password, "
                                 "or cannot be read.",
                                 quote(key.string())));
  }
  return identity;
}

struct Transport::Layers {
  explicit Layers(asio::ip::tcp::socket socket) : tcp(std::move(socket)) {}

  beast::tcp_stream tcp;
  std::shared_ptr<TlsIdentity> identity;
  std::optional<asio::ssl::stream<beast::tcp_stream&>> tls;
};

Transport::Transport(asio::ip::tcp::socket socket, std::shared_ptr<TlsIdentity> identity)
    : layers_(std::make_unique<Layers>(std::move(socket))) {
  if (identity) layers_->tls.emplace(layers_->tcp, identity->context);
  layers_->identity = std::move(identity);
}

Transport::Transport(Transport&& other) noexcept = default;
Transport::~Transport() = default;

beast::tcp_stream& Transport::next_layer() {
  return layers_->tcp;
}

bool Transport::is_tls() const {
  return layers_->tls.has_value();
}

void Transport::handshake(Done done) {
  if (!layers_->tls) throw std::logic_error("a plain connection has no handshake");
  layers_->tls->async_handshake(
      asio::ssl::stream_base::server,
      [done = std::move(done)](beast::error_code error) { done(error, 0); });
}

void Transport::read(const std::vector<asio::mutable_buffer>& buffers, Done done) {
  if (layers_->tls) return layers_->tls->async_read_some(buffers, std::move(done));
  layers_->tcp.async_read_some(buffers, std::move(done));
}

void Transport::write(const std::vector<asio::const_buffer>& buffers, Done done) {
  if (layers_->tls) return layers_->tls->async_write_some(buffers, std::move(done));
  layers_->tcp.async_write_some(buffers, std::move(done));
}

}  // namespace mscred
