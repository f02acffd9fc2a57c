#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace mscred {

struct InputFiles {
  std::vector<std::filesystem::path> files;
  std::vector<std::string> notes;
};

/// Puts the tables in each folder, and in the folders below it, in its place.
InputFiles list_files(std::span<const std::filesystem::path> paths);

/// "Flow" for data/Flow.csv.gz.
std::string bare_name(const std::filesystem::path& file);

}  // namespace mscred
