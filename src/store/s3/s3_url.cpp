#include "store/s3/s3_url.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "core/refuse.h"
#include "core/text.h"
#include "net/http_client.h"

namespace mscred {
namespace {

/// Old buckets, and other servers' ones, may have capitals and underscores.
bool could_name_bucket(std::string_view name) {
  const auto allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '.' || letter == '_';
  };
  return !name.empty() && name[0] != '.' && std::ranges::all_of(name, allowed);
}

/// AWS's certificates do not cover a bucket with dots.
bool fits_host_name(std::string_view bucket) {
  return bucket.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
}

std::string encoded_key(std::string_view key) {
  std::string path;
  for (const char& letter : key) path += letter == '/' ? "/" : percent_encoded({&letter, 1});
  return path;
}

}  // namespace

S3Url S3Url::parse(std::string_view text) {
  const std::string_view rest = text.substr(std::string_view("s3://").size());
  const std::size_t slash = rest.find('/');
  S3Url url{.bucket = std::string(rest.substr(0, slash))};
  if (slash != std::string::npos) url.key = rest.substr(slash + 1);
  if (!could_name_bucket(url.bucket))
    refuse("{} names no bucket. Write s3://BUCKET/KEY.", printable(text));
  const std::string parts = "/" + url.key + "/";
  if (parts.find("/../") != std::string::npos || parts.find("/./") != std::string::npos)
    refuse("{} has . or .. in its key. Write the key without them.", printable(text));
  return url;
}

std::string S3Url::http_url(const std::string& endpoint, const std::string& region) const {
  const std::string path = key.empty() ? "" : "/" + encoded_key(key);
  if (!endpoint.empty()) return endpoint + "/" + bucket + path;
  const std::string host =
      fmt::format("s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "");
  if (!fits_host_name(bucket)) return "https://" + host + "/" + bucket + path;
  return "https://" + bucket + "." + host + (path.empty() ? "/" : path);
}

}  // namespace mscred
