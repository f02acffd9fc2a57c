#include "net/endpoint.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "core/ascii.h"
#include "core/text.h"
#include "net/url.h"

namespace mscred {
namespace {

std::string readable_file(const Fields& fields, const char* name) {
  if (!fields.has(name)) return "";
  std::string path = fields.label(name, 4096);
  if (access(path.c_str(), R_OK) != 0) {
    throw FieldError(name, fmt::format("{} names {}, which cannot be read: {}.", quote(name),
                                       quote(path), std::generic_category().message(errno)));
  }
  return path;
}

std::vector<std::string> header_lines(const Fields& fields) {
  const auto is_in_name = [](char c) {
    return is_letter(c) || is_digit(c) || c == '-' || c == '_';
  };
  std::vector<std::string> lines;
  for (const auto& [name, value] : fields.table("headers")) {
    // A name that is wrong may hold the secret.
    if (name.empty() || !std::ranges::all_of(name, is_in_name))
      throw FieldError("headers", "a header's name takes only letters, digits, - and _.");
    if (is_one_of(name, "|content-length|transfer-encoding|connection|expect|"))
      throw FieldError("headers", fmt::format("the header {} is not yours to set.", quote(name)));
    if (value.empty() || has_control_character(value))
      throw FieldError("headers",
                       fmt::format("the header {} needs one line of text.", quote(name)));
    lines.push_back(fmt::format("{}: {}", name, value));
  }
  return lines;
}

}  // namespace

Endpoint Endpoint::read(const Fields& fields, const Fields::Names& schemes) {
  Endpoint endpoint{.url = fields.label("url", 2000)};
  const Url parsed(endpoint.url);
  endpoint.scheme = parsed.part(CURLUPART_SCHEME);
  endpoint.host = parsed.part(CURLUPART_HOST);
  if (endpoint.host.empty() || !is_listed(schemes, endpoint.scheme))
    throw FieldError("url",
                     fmt::format("\"url\" must be a whole {} URL.", fmt::join(schemes, " or ")));
  std::erase_if(endpoint.host, [](char c) { return c == '[' || c == ']'; });
  endpoint.port = number_in<std::uint16_t>(parsed.part(CURLUPART_PORT)).value_or(0);
  endpoint.username = fields.text_or("username", parsed.part(CURLUPART_USER, CURLU_URLDECODE));
  endpoint.password = fields.text_or("password", parsed.part(CURLUPART_PASSWORD, CURLU_URLDECODE));
  if (fields.has("password") && endpoint.username.empty())
    throw FieldError("password", R"("password" needs "username".)");
  endpoint.ca_file = readable_file(fields, "ca_file");
  endpoint.cert_file = readable_file(fields, "cert_file");
  endpoint.key_file = readable_file(fields, "key_file");
  if (endpoint.cert_file.empty() != endpoint.key_file.empty()) {
    throw FieldError(fields.has("key_file") ? "key_file" : "cert_file",
                     R"("cert_file" and "key_file" go together.)");
  }
  for (const char* name : {"ca_file", "cert_file"}) {
    // Whoever names a certificate believes that the connection is encrypted.
    if (fields.has(name) && is_one_of(endpoint.scheme, "|http|mqtt|"))
      throw FieldError(name,
                       fmt::format("{} needs a URL with {}s://.", quote(name), endpoint.scheme));
  }
  endpoint.headers = header_lines(fields);
  return endpoint;
}

HttpCall Endpoint::post(std::string_view path, std::string_view content_type, std::string_view body,
                        StopRequest stop) const {
  HttpCall request{.method = "POST", .url = url, .headers = headers, .body = body, .stop = stop};
  if (!path.empty()) {
    std::string base = url.substr(0, url.find_first_of("?#"));
    const std::string rest = url.substr(base.size());
    if (base.ends_with('/')) base.pop_back();
    request.url = fmt::format("{}{}{}", base, base.ends_with(path) ? "" : path, rest);
  }
  const auto is_type = [](const auto& line) {
    return lower_case(line).starts_with("content-type:");
  };
  if (std::ranges::none_of(headers, is_type))
    request.headers.push_back(fmt::format("Content-Type: {}", content_type));
  request.headers.emplace_back("Expect:");
  request.ca_file = ca_file;
  request.cert_file = cert_file;
  request.key_file = key_file;
  request.username = username;
  request.password = password;
  return request;
}

Fields::Names http_fields(Fields::Names more) {
  more.insert(more.begin(),
              {"url", "headers", "username", "password", "ca_file", "cert_file", "key_file"});
  return more;
}

std::string shown_host(const std::string& url) {
  return Url(url).part(CURLUPART_HOST);
}

}  // namespace mscred
