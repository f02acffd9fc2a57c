#pragma once

#include <map>
#include <string_view>

namespace mscred::server {

/// The dashboard's files and openapi.json, by name. cmake/web.cmake defines it.
const std::map<std::string_view, std::string_view>& assets();

}  // namespace mscred::server
