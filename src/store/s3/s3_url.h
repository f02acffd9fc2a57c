#pragma once

#include <string>
#include <string_view>

namespace mscred {

/// s3://BUCKET/KEY. As for AWS's own tools, the key stands as it is: %20 is three characters.
struct S3Url {
  std::string bucket;
  std::string key;

  /// Throws `InputError` for an impossible bucket, and for a key with . or .. as a part.
  static S3Url parse(std::string_view text);

  std::string text() const { return "s3://" + bucket + "/" + key; }
  bool is_prefix() const { return key.empty() || key.ends_with('/'); }
  /// Under `endpoint` if there is one, and else at AWS.
  std::string http_url(const std::string& endpoint, const std::string& region) const;
};

inline bool is_s3_url(std::string_view text) {
  return text.starts_with("s3://");
}

}  // namespace mscred
