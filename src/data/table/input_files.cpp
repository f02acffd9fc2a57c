#include "data/table/input_files.h"

#include <algorithm>

#include "core/path_name.h"
#include "core/text.h"
#include "data/refuse.h"
#include "data/table/cell.h"

namespace mscred {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxEntries = 100'000;

fs::path unpacked_name(const fs::path& file) {
  return is_one_of(file.extension().string(), "|.gz|") ? file.stem() : file.filename();
}

void add_folder(const fs::path& folder, InputFiles& input) {
  const std::string name = printable(path_name(folder), 1000);
  std::vector<fs::path> tables;
  std::vector<std::string> others;
  std::error_code fault;
  for (fs::recursive_directory_iterator entry(folder, fault); !fault && entry != end(entry);
       entry.increment(fault)) {
    const std::string file = entry->path().filename().string();
    std::error_code unknown;
    if (is_litter(file)) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(unknown) && is_table(entry->path())) {
      tables.push_back(entry->path());
    } else if (!entry->is_directory(unknown) || entry->is_symlink(unknown)) {
      others.push_back(file);
    }
    if (tables.size() + others.size() > kMaxEntries) {
      refuse("{} holds more than the limit of {}.", name, counted(kMaxEntries, "file"));
    }
  }
  if (fault) refuse("{} cannot be listed: {}.", name, fault.message());
  if (tables.empty()) {
    refuse("{} is a folder with no file that ends in .csv, .tsv, .txt, .dat or .lvm.", name);
  }
  std::ranges::sort(tables);
  std::ranges::sort(others);
  input.files.insert(input.files.end(), tables.begin(), tables.end());
  if (others.empty()) return;
  input.notes.push_back(fmt::format("{}: skipped {} of another type: {}.", name,
                                    counted(others.size(), "file"), name_list(others)));
}

}  // namespace

bool is_table(const fs::path& file) {
  return is_one_of(unpacked_name(file).extension().string(), "|.csv|.tsv|.txt|.dat|.lvm|");
}

bool is_litter(const std::string& name) {
  return name.starts_with('.') || name.starts_with("~$") || name == "__MACOSX";
}

InputFiles list_files(std::span<const fs::path> paths) {
  InputFiles input;
  for (const fs::path& path : paths) {
    std::error_code unknown;
    if (is_directory(path, unknown)) {
      add_folder(path, input);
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
