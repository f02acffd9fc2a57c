#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "formats/cells.h"

namespace mscred {

/// A table as its format gives it: typed cells, or else delimited text. That is split while it is
/// read, since its cells would take several times its memory.
struct Document {
  std::string name;  ///< for messages
  std::string text;  ///< UTF-8, with no byte-order mark
  std::shared_ptr<const Cells> cells;
  bool is_plain = false;       ///< Its first row is known to hold the names, and the others data.
  bool counts_rows = false;    ///< Its user sees rows, and no lines.
  std::string format;          ///< of the cells, for the user: "JSON"
  std::filesystem::path path;  ///< An archive counts as a folder.

  /// Gives the next piece, or null at the end.
  using NextCells = std::function<std::shared_ptr<const Cells>()>;
  /// If `cells` are only the first piece, this starts to read the others.
  std::function<NextCells()> later_cells;
  std::size_t later_rows = 0;
};

struct FormatOptions {
  std::string encoding;  ///< as iconv names it; UTF-8 when empty
  std::string sheet;     ///< of a workbook; when empty, the only one that holds data
  std::size_t most_bytes = std::size_t{4} << 30U;  ///< of a file, once it is unpacked
  bool offers_sheet = true;  ///< The user has a way to set `sheet` for this file.
};

/// Reads a file or pipe, or standard input for "-", and visits its table, or each in an archive.
/// Returns notes.
std::vector<std::string> for_each_document(const std::filesystem::path& path,
                                           const FormatOptions& options,
                                           const std::function<void(Document)>& visit);

/// Those of files and folders.
std::vector<Document> read_documents(std::span<const std::filesystem::path> paths,
                                     const FormatOptions& options);

/// For a file that must hold one table.
Document read_document(const std::filesystem::path& path, const std::string& encoding);

/// Says "row" for "line" in a message that starts with one of these files' names.
std::string with_rows(std::string message, std::span<const std::string> files);

/// `encoding` is as iconv names it, or empty for UTF-8. Throws for bytes that are no such text.
Document decode_text(std::string name, std::string bytes, const std::string& encoding);

/// From 1, with any line ends.
std::size_t last_line_number(std::string_view text);

}  // namespace mscred
