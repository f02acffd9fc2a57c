#pragma once

#include <stdexcept>

namespace mscred {

/// A failure whose message can be shown to a user as it is.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The caller's file, data or settings are at fault.
class InputError : public Error {
 public:
  using Error::Error;
};

/// Long work ended early because it was asked to.
class Interrupted : public Error {
 public:
  using Error::Error;
};

}  // namespace mscred
