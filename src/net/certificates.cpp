#include "net/certificates.h"

#include <unistd.h>

#include <cstdlib>

namespace mscred {

std::string trusted_certificates(const std::string& given) {
  if (!given.empty()) return given;
  if (const char* const chosen = std::getenv("SSL_CERT_FILE"); chosen != nullptr && *chosen != '\0')
    return chosen;
  for (const char* const path : {
           "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Arch
           "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // RHEL, Fedora
           "/etc/pki/tls/certs/ca-bundle.crt",                   // Amazon Linux
           "/etc/ssl/ca-bundle.pem",                             // SUSE
           "/etc/ssl/cert.pem",
       }) {
    if (access(path, R_OK) == 0) return path;
  }
  return "";
}

}  // namespace mscred
