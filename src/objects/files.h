#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "core/text.h"

namespace mscred::objects {

inline std::string shown(const std::filesystem::path& path) {
  return printable(path.native(), 1000);
}

/// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& file);
bool is_image(const std::filesystem::path& file);

/// All files in and below a folder, in order, but for hidden ones.
std::vector<std::filesystem::path> files_below(const std::filesystem::path& folder);
/// Throws `InputError` if there is none.
std::vector<std::filesystem::path> images_among(std::vector<std::filesystem::path> files,
                                                const std::filesystem::path& folder);
/// Puts the images of each folder in its place.
std::vector<std::filesystem::path> list_images(const std::vector<std::filesystem::path>& paths);

std::string file_bytes(const std::filesystem::path& file);
/// As UTF-8, with \n alone at the ends of lines.
std::string file_text(const std::filesystem::path& file);

/// Gives files from several folders names that can share one.
class DistinctStems {
 public:
  std::string operator()(const std::filesystem::path& file);

 private:
  std::set<std::string> taken_;
};

}  // namespace mscred::objects
