#pragma once

#include <string_view>

namespace mscred {

std::string_view program_version();

}  // namespace mscred
