#pragma once

#include <cstdint>

namespace mscred {

constexpr double kSeluScale = 1.0507009873554805;
constexpr double kSeluAlpha = 1.6732632423543772;
/// Added to the forget gate, so that an untrained cell remembers.
constexpr double kForgetBias = 1;

/// SiLU is x * sigmoid(x).
enum class Activation : std::uint8_t { none, selu, silu };

}  // namespace mscred
