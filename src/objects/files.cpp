#include "objects/files.h"

#include <fstream>

#include "core/ascii.h"
#include "core/needs_option.h"
#include "core/refuse.h"
#include "formats/document.h"
#include "formats/input_files.h"

namespace mscred::objects {

namespace fs = std::filesystem;

std::string extension_of(const fs::path& file) {
  return lower_case(file.extension().native());
}

bool is_image(const fs::path& file) {
  // With formats that cannot be read, which must be refused and not passed over.
  return is_one_of(extension_of(file),
                   "|.jpg|.jpeg|.jfif|.png|.tif|.tiff|.bmp|.gif|.webp|.jp2|.heic|.avif|");
}

std::vector<fs::path> files_below(const fs::path& folder) {
  constexpr size_t kMostEntries = 2'000'000;
  std::vector<fs::path> files;
  size_t entries = 0;
  try {
    for (fs::recursive_directory_iterator entry(folder,
                                                fs::directory_options::follow_directory_symlink);
         entry != end(entry); ++entry) {
      if (++entries > kMostEntries)
        refuse("{} holds over {} files.", shown(folder), fmt::group_digits(kMostEntries));
      if (is_litter(entry->path().filename())) {
        entry.disable_recursion_pending();
      } else if (entry->is_regular_file()) {
        files.push_back(entry->path());
      }
    }
  } catch (const fs::filesystem_error& error) {
    refuse("cannot search {}: {}.", shown(folder), error.code().message());
  }
  std::ranges::sort(files);
  return files;
}

std::vector<fs::path> images_among(std::vector<fs::path> files, const fs::path& folder) {
  std::erase_if(files, std::not_fn(is_image));
  if (files.empty()) refuse("{} holds no JPEG, PNG or TIFF image.", shown(folder));
  return files;
}

std::vector<fs::path> list_images(const std::vector<fs::path>& paths) {
  std::vector<fs::path> images;
  for (const fs::path& path : paths) {
    if (std::error_code ignored; fs::is_directory(path, ignored)) {
      std::ranges::move(images_among(files_below(path), path), std::back_inserter(images));
    } else {
      images.push_back(path);
    }
  }
  return images;
}

std::string file_bytes(const fs::path& file) {
  std::error_code error;
  const size_t size = fs::file_size(file, error);
  if (error) refuse("cannot read {}: {}.", shown(file), error.message());
  if (size > FormatOptions().most_bytes) refuse("{} is too large: the limit is 4 GB.", shown(file));
  std::string bytes(size, '\0');
  if (!std::ifstream(file, std::ios::binary).read(bytes.data(), std::ssize(bytes)))
    refuse("cannot read {}: {}.", shown(file), std::generic_category().message(errno));
  return bytes;
}

std::string file_text(const fs::path& file) {
  std::string text = file_bytes(file);
  if (!text.empty())
    text = without_options([&] { return decode_text(shown(file), std::move(text), "").text; });
  // Where there is no \n, \r ends the lines.
  if (text.find('\n') == kNowhere) std::ranges::replace(text, '\r', '\n');
  std::erase(text, '\r');
  return text;
}

std::string DistinctStems::operator()(const fs::path& file) {
  std::string stem = file.stem();
  for (size_t number = 2; !taken_.insert(lower_case(stem)).second; ++number)
    stem = fmt::format("{}-{}", file.stem().native(), number);
  return stem;
}

}  // namespace mscred::objects
