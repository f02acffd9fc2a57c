#pragma once

#include <string>

#include "mscred/error.h"

namespace mscred::runtime {

struct NotFound : InputError {
  using InputError::InputError;
};

/// What was asked does not fit what is stored.
struct Conflict : InputError {
  using InputError::InputError;
};

struct TooManyStreams : Conflict {
  using Conflict::Conflict;
};

/// The same request may succeed in a moment.
struct Busy : InputError {
  using InputError::InputError;
};

[[noreturn]] inline void not_found(const std::string& thing) {
  throw NotFound("there is no " + thing + ".");
}

}  // namespace mscred::runtime
