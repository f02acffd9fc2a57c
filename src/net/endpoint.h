#pragma once

#include "formats/json/fields.h"
#include "net/http_client.h"

namespace mscred {

/// Another server, as the settings of a source or a rule name it. All but its host may be secret.
struct Endpoint {
  std::string url;
  std::string scheme;
  std::string host;        ///< without the brackets of an IPv6 address
  std::uint16_t port = 0;  ///< 0 for the scheme's own
  std::string username;    ///< from its field, or else from the URL
  std::string password;
  std::string ca_file;  ///< in place of the system's certificates
  std::string cert_file;
  std::string key_file;
  std::vector<std::string> headers;

  /// Reads the fields of these names, of which only `url` must be there.
  static Endpoint read(const Fields& fields, const Fields::Names& schemes = {"http", "https"});

  /// To the URL, with `path` after its own unless it ends so already.
  HttpCall post(std::string_view path, std::string_view content_type, std::string_view body,
                StopRequest stop) const;
};

/// Those that `Endpoint::post` uses, and some more.
Fields::Names http_fields(Fields::Names more = {});

/// As a URL of any scheme writes it; empty if it is malformed.
std::string shown_host(const std::string& url);

}  // namespace mscred
