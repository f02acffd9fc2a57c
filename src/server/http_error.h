#pragma once

#include <string>

#include "mscred/error.h"

namespace mscred::server {

/// A refusal with a status of its own. Any other `InputError` is a 400.
struct HttpError : InputError {
  HttpError(int code, const std::string& reason, std::int64_t wait_seconds = 0)
      : InputError(reason), status(code), retry_after(wait_seconds) {}

  int status;
  std::int64_t retry_after;  ///< in seconds; 0 if waiting does not help
};

[[noreturn]] inline void not_found(const std::string& thing) {
  throw HttpError(404, "there is no " + thing + ".");
}

}  // namespace mscred::server
