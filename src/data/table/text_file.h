#pragma once

#include <filesystem>
#include <string>

namespace mscred {

struct TextFile {
  std::string name;       ///< for messages
  std::string text;       ///< UTF-8, with no byte-order mark
  bool is_plain = false;  ///< It is known to hold a line of names, and then rows, with commas.
};

/// Reads a whole file or pipe, or standard input for "-", and unpacks gzip. `encoding` is as iconv
/// names it, or empty for UTF-8.
TextFile read_text_file(const std::filesystem::path& path, const std::string& encoding);

/// The same for bytes that have been read already.
TextFile decode_text(std::string name, std::string bytes, const std::string& encoding);

}  // namespace mscred
