#pragma once

#include <filesystem>
#include <fstream>
#include <optional>

#include "formats/document.h"

namespace mscred {

/// Cuts a long file of delimited text into pieces of whole lines. Each has the header, and begins
/// with the last lines of the one before. Lines that are added to the file meanwhile are left out.
class TextPieces {
 public:
  struct Piece {
    std::string bytes;
    std::size_t skipped_lines = 0;   ///< of the file, between the header and the rest
    std::size_t repeated_lines = 0;  ///< of the piece before
    std::size_t last_line = 0;       ///< in the file
  };

  /// None unless it is a plain file that has several pieces.
  static std::optional<TextPieces> open(const std::filesystem::path& path, std::size_t piece_bytes);

  /// Starts again, for a file with so many lines above its data.
  void rewind(std::size_t header_lines);
  /// Throws `InputError` where the lines are too long, or the file has become shorter.
  std::optional<Piece> next();

 private:
  TextPieces(const std::filesystem::path& path, std::size_t size, std::size_t piece_bytes);

  std::string name_;
  std::ifstream file_;
  std::size_t size_;
  std::size_t piece_bytes_;
  std::size_t header_lines_ = 0;
  std::string header_;
  std::size_t start_ = 0;  ///< of the next piece's own lines
  std::size_t skipped_lines_ = 0;
  std::size_t repeated_lines_ = 0;
};

}  // namespace mscred
