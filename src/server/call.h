#pragma once

#include "formats/json/fields.h"
#include "net/http.h"
#include "runtime/storage/accounts.h"
#include "server/http_error.h"

namespace mscred::server {

/// A request as a route sees it.
struct Call {
  Request& request;
  std::string subject;  ///< what stands in the path where the route has {a placeholder}
  std::string item;     ///< likewise, for a second one
  std::optional<Caller> caller;

  /// The subject as a number. Throws a 404 if it is none.
  std::int64_t id() const;
  std::int64_t item_id() const;
  std::string caller_name() const { return caller ? caller->name : ""; }

  // Parameters of the query; none if absent or empty. Each throws `InputError` for a wrong one.
  std::optional<std::string> text(const char* name) const;
  std::optional<double> number(const char* name) const;
  std::optional<std::int64_t> whole(const char* name, std::int64_t least = 0,
                                    std::int64_t most = std::int64_t{1} << 53U) const;
  std::optional<bool> flag(const char* name) const;
  size_t page_size() const { return static_cast<size_t>(whole("limit", 1, 1000).value_or(100)); }
  /// An IP address, spelt as it is stored.
  std::optional<std::string> address(const char* name) const;
  /// The index of the parameter among `names`.
  std::optional<size_t> choice(const char* name,
                               std::initializer_list<std::string_view> names) const;
};

Response json_response(const Json& body, int status = 200);
Response csv_download(std::string text, const char* file_name);
inline Response no_content() {
  return {.status = 204};
}

}  // namespace mscred::server
