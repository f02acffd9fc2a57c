#include "server/call.h"

#include <cmath>

#include "core/text.h"
#include "data/refuse.h"
#include "net/ip_network.h"

namespace mscred::server {
namespace {

std::int64_t id_in(const std::string& segment) {
  const std::optional<std::int64_t> value = number_in<std::int64_t>(segment);
  if (!value) not_found("item with the number " + quote(segment));
  return *value;
}

}  // namespace

std::int64_t Call::id() const {
  return id_in(subject);
}

std::int64_t Call::item_id() const {
  return id_in(item);
}

std::optional<std::string> Call::text(const char* name) const {
  std::string value = request.parameter(name);
  return value.empty() ? std::nullopt : std::optional(std::move(value));
}

std::optional<double> Call::number(const char* name) const {
  if (!text(name)) return std::nullopt;
  const std::optional<double> value = number_in<double>(request.parameter(name));
  if (!value || !std::isfinite(*value)) refuse("{} must be a number.", quote(name));
  return value;
}

std::optional<std::int64_t> Call::whole(const char* name, std::int64_t least,
                                        std::int64_t most) const {
  if (!text(name)) return std::nullopt;
  const std::optional<std::int64_t> value = number_in<std::int64_t>(request.parameter(name));
  if (!value || *value < least || *value > most)
    refuse("{} must be a whole number from {} to {}.", quote(name), least, most);
  return value;
}

std::optional<std::string> Call::address(const char* name) const {
  const auto written = text(name);
  if (!written) return std::nullopt;
  const auto parsed = IpNetwork::parse(*written);
  if (!parsed || !parsed->is_single())
    refuse("?{}= takes an IP address, not {}.", name, quote(*written));
  return parsed->text();
}

std::optional<bool> Call::flag(const char* name) const {
  const std::optional<size_t> index = choice(name, {"0", "1", "false", "true"});
  return index ? std::optional(*index % 2 == 1) : std::nullopt;
}

std::optional<size_t> Call::choice(const char* name,
                                   std::initializer_list<std::string_view> names) const {
  if (!text(name)) return std::nullopt;
  return choose(quote(name), request.parameter(name), names);
}

Response json_response(const Json& body, int status) {
  return {.status = status, .content_type = "application/json", .body = json_text(body) + '\n'};
}

Response csv_download(std::string text, const char* file_name) {
  return {
      .content_type = "text/csv; charset=utf-8",
      .body = std::move(text),
      .headers = {{"Content-Disposition", fmt::format("attachment; filename=\"{}\"", file_name)}}};
}

}  // namespace mscred::server
