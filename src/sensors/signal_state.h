#pragma once

#include <cstdint>

namespace mscred {

/// What is wrong with one signal on one row. States store these numbers.
enum class SignalState : std::uint8_t {
  normal,
  deviating,  ///< Evidence has added up that it is not where it should be.
  jumped,     ///< Likewise, and far more than a few rows ago.
  frozen,
  dead,
  error_code,
};

inline bool is_sensor_fault(SignalState state) {
  return state >= SignalState::frozen;
}

inline bool is_deviating(SignalState state) {
  return state == SignalState::deviating || state == SignalState::jumped;
}

}  // namespace mscred
