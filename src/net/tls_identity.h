#pragma once

#include <filesystem>
#include <memory>

namespace mscred {

/// A server's certificate and key.
struct TlsIdentity;

/// From PEM files. Throws `FieldError` about "tls_cert" or "tls_key".
std::shared_ptr<TlsIdentity> load_tls_identity(const std::filesystem::path& certificates,
                                               const std::filesystem::path& key);

}  // namespace mscred
