#pragma once

#include <string>

#include "core/stop.h"

namespace mscred {

struct AwsCredentials {
  std::string key_id;
  std::string secret;
  std::string token;  ///< empty unless they are temporary

  /// The variables' own, or else the profile's, or else the container's role's. It asks for
  /// temporary ones anew.
  static AwsCredentials find(StopRequest stop);
};

/// Where a container asks for its role, given AWS_CONTAINER_CREDENTIALS_RELATIVE_URI and _FULL_URI.
/// Throws `InputError` if secrets would cross a network in plain text.
std::string container_role_url(const std::string& relative, const std::string& full);

}  // namespace mscred
