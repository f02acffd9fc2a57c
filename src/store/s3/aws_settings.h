#pragma once

// What the usual AWS_* variables say.

#include <string>

#include "core/stop.h"

namespace mscred {

struct AwsSettings {
  std::string region;
  std::string endpoint;  ///< with no slash at its end; empty for AWS itself
  std::string ca_file;

  static AwsSettings from_environment();
};

struct AwsCredentials {
  std::string key_id;
  std::string secret;
  std::string token;  ///< empty unless they are temporary

  /// The variables' own, or else the container's role's, which it asks for anew.
  static AwsCredentials find(StopRequest stop);
};

bool could_name_region(std::string_view name);

/// Where a container asks for its role, given AWS_CONTAINER_CREDENTIALS_RELATIVE_URI and _FULL_URI.
/// Throws `InputError` if secrets would cross a network in plain text.
std::string container_role_url(const std::string& relative, const std::string& full);

}  // namespace mscred
