#pragma once

#include <string>

#include "mscred/error.h"

namespace mscred {

/// A fault that an option mends, though not every reader offers that option.
struct NeedsOption : InputError {
  NeedsOption(const std::string& what, const char* with_option, const char* without)
      : InputError(what + ' ' + with_option),
        fault(what),
        advice(with_option),
        plain_advice(without) {}

  std::string fault;
  const char* advice;
  const char* plain_advice;
};

/// Calls `read` for a caller that has no options to advise.
template <class Read>
auto without_options(const Read& read) try {
  return read();
} catch (const NeedsOption& error) {
  throw InputError(error.fault + ' ' + error.plain_advice);
}

}  // namespace mscred
