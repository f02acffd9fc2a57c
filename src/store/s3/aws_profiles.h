#pragma once

#include <map>
#include <string>
#include <string_view>

namespace mscred {

/// A key that is indented below `s3 =` is "s3.key".
using AwsProfile = std::map<std::string, std::string>;

/// The sections of one of AWS's files. Throws `InputError` for a line that makes no sense, and
/// never quotes it, as it may hold a secret.
std::map<std::string, AwsProfile> read_aws_sections(std::string_view text, const std::string& file);

/// Empty if it lacks the key.
std::string setting_of(const AwsProfile& profile, const std::string& key);

/// The first of the two that is set and not empty.
std::string aws_variable(const char* name, const char* fallback = "");

/// ~/.aws/config and ~/.aws/credentials, or the files that the variables name.
class AwsProfiles {
 public:
  AwsProfiles();

  /// That of AWS_PROFILE, or else "default".
  static std::string chosen_name();
  bool has(const std::string& name) const;
  /// With the keys of its section of services. Throws `InputError` if there is none, unless it is
  /// the default.
  AwsProfile find(const std::string& name) const;

 private:
  std::map<std::string, AwsProfile> config_;
  std::map<std::string, AwsProfile> credentials_;
};

}  // namespace mscred
