#pragma once

#include <filesystem>
#include <string>

namespace mscred {

/// What the user calls a file. The local copy of an S3 object lies at FOLDER/s3://BUCKET/KEY, and
/// goes by its URL.
inline std::string path_name(const std::filesystem::path& path) {
  const std::size_t slash = path.native().find("/s3://");
  return path.native().substr(slash == std::string::npos ? 0 : slash + 1);
}

}  // namespace mscred
