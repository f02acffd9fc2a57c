#pragma once

// What the usual AWS_* variables say, or else the profile.

#include <string>

#include "store/s3/aws_profiles.h"

namespace mscred {

struct AwsSettings {
  std::string region;
  std::string endpoint;  ///< with no slash at its end; empty for AWS itself
  std::string ca_file;

  /// `service` is "s3" or "sts".
  static AwsSettings find(const std::string& service);
};

bool could_name_region(std::string_view name);

}  // namespace mscred
