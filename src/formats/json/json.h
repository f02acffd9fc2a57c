#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace mscred {

using Json = nlohmann::ordered_json;

/// On one line. Bytes that are no UTF-8 are replaced.
inline std::string json_text(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace mscred
