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

/// Whether a folder's file of this name is read.
bool is_table(const std::filesystem::path& file);

/// Hidden files and folders, and what archivers and spreadsheets leave behind.
bool is_litter(const std::string& name);

/// Puts the tables in each folder, and in the folders below it, in its place.
InputFiles list_files(std::span<const std::filesystem::path> paths);

/// "Flow" for data/Flow.csv.gz.
std::string bare_name(const std::filesystem::path& file);

}  // namespace mscred
