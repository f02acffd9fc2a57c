#pragma once

#include <archive.h>
#include <archive_entry.h>

#include <map>
#include <sstream>
#include <string>

namespace mscred {

/// A zip archive of these files, by name.
inline std::string zipped(const std::map<std::string, std::string>& files) {
  std::string bytes;
  archive* const zip = archive_write_new();
  archive_write_set_format_zip(zip);
  archive_write_set_bytes_in_last_block(zip, 1);
  const auto append = [](archive* /*zip*/, void* to, const void* block, std::size_t size) {
    static_cast<std::string*>(to)->append(static_cast<const char*>(block), size);
    return static_cast<la_ssize_t>(size);
  };
  archive_write_open(zip, &bytes, nullptr, append, nullptr);
  for (const auto& [name, content] : files) {
    archive_entry* const entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, std::ssize(content));
    archive_write_header(zip, entry);
    archive_write_data(zip, content.data(), content.size());
    archive_entry_free(entry);
  }
  archive_write_close(zip);  // After a failure, freeing would not.
  archive_write_free(zip);
  return bytes;
}

/// Of lines that are in turn a file's name and its content.
inline std::map<std::string, std::string> files_in_lines(const std::string& text) {
  std::map<std::string, std::string> files;
  std::istringstream lines(text);
  for (std::string name; std::getline(lines, name);) std::getline(lines, files[name]);
  return files;
}

}  // namespace mscred
