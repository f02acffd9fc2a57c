#include "formats/input_files.h"

#include <algorithm>

#include "core/ascii.h"
#include "core/path_name.h"
#include "core/refuse.h"
#include "core/text.h"
#include "formats/format.h"

namespace mscred {
namespace {

namespace fs = std::filesystem;

fs::path unpacked_name(const fs::path& file) {
  return is_one_of(file.extension().string(), "|.gz|.zst|.xz|") ? file.stem() : file.filename();
}

bool has_ending(const fs::path& file, const Format& format) {
  return is_one_of(ending_of(file), format.endings());
}

InputFiles list_folder(const fs::path& folder) {
  const std::string name = printable(path_name(folder), 1000);
  std::vector<fs::path> files;
  std::vector<std::string> others;
  std::error_code fault;
  for (fs::recursive_directory_iterator entry(folder, fault); !fault && entry != end(entry);
       entry.increment(fault)) {
    const std::string file = entry->path().filename().string();
    std::error_code unknown;
    if (is_litter(file)) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(unknown)) {
      files.push_back(entry->path());
    } else if (!entry->is_directory(unknown) || entry->is_symlink(unknown)) {
      others.push_back(file);
    }
    if (files.size() + others.size() > kMaxFolderEntries) {
      refuse("{} holds more than the limit of {}.", name, counted(kMaxFolderEntries, "file"));
    }
  }
  if (fault) refuse("{} cannot be listed: {}.", name, fault.message());
  return choose_tables(name, std::move(files), std::move(others));
}

}  // namespace

std::string ending_of(const fs::path& file) {
  return unpacked_name(file).extension().string();
}

bool is_table(const fs::path& file) {
  return is_one_of(ending_of(file), "|.zip|") ||
         std::ranges::any_of(all_formats(),
                             [&](const Format* one) { return has_ending(file, *one); });
}

InputFiles choose_tables(const std::string& folder, std::vector<fs::path> files,
                         std::vector<std::string> others) {
  const auto is_text = [](const fs::path& file) { return has_ending(file, *all_formats().back()); };
  const bool has_text = std::ranges::any_of(files, is_text);
  InputFiles input;
  for (fs::path& file : files) {
    if (has_text ? is_text(file) : is_table(file)) {
      input.files.push_back(std::move(file));
    } else {
      others.push_back(file.filename().string());
    }
  }
  if (input.files.empty()) {
    std::string endings;
    for (const Format* format : all_formats()) endings.insert(0, format->endings().substr(1));
    replace_all(endings, "|", ", ");
    refuse("{} is a folder with no file that ends in {}or .zip.", folder, endings);
  }
  std::ranges::sort(input.files);
  std::ranges::sort(others);
  if (others.empty()) return input;
  add_note(input.notes, "{}: skipped {} of another type: {}.", folder,
           counted(others.size(), "file"), name_list(others));
  return input;
}

bool is_litter(const std::string& name) {
  return name.starts_with('.') || name.starts_with("~$") || name == "__MACOSX";
}

InputFiles list_files(std::span<const fs::path> paths) {
  InputFiles input;
  for (const fs::path& path : paths) {
    std::error_code unknown;
    if (is_directory(path, unknown)) {
      InputFiles folder = list_folder(path);
      std::ranges::move(folder.files, std::back_inserter(input.files));
      std::ranges::move(folder.notes, std::back_inserter(input.notes));
    } else {
      input.files.push_back(path);
    }
  }
  return input;
}

std::string bare_name(const fs::path& file) {
  return unpacked_name(file).stem().string();
}

}  // namespace mscred
