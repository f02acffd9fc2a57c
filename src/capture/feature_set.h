#pragma once

#include <array>
#include <cstdint>

namespace mscred::capture {

enum class FeatureSet : std::uint8_t { flow, kdd };
inline constexpr std::array<const char*, 2> kFeatureSetNames{"flow", "kdd"};

}  // namespace mscred::capture
