#pragma once

#include <string>

namespace mscred {

/// "45 s", "12 min", "3.5 h".
std::string duration_text(double seconds);

}  // namespace mscred
