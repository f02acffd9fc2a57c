#pragma once

#include <filesystem>
#include <fstream>
#include <optional>

#include "formats/pieces.h"

namespace mscred {

/// Of a file of delimited text. Lines that are added to it meanwhile are left out.
class TextPieces final : public Pieces {
 public:
  /// None unless it is a plain file that has several pieces.
  static std::optional<TextPieces> open(const std::filesystem::path& path,
                                        const FormatOptions& options, std::size_t piece_bytes);

  void set_header_lines(std::size_t lines) { header_lines_ = lines; }
  std::size_t header_lines() const override { return header_lines_; }
  void rewind() override;
  /// Throws where the lines are too long, or the file has become shorter.
  std::optional<Piece> next() override;

 private:
  TextPieces(const std::filesystem::path& path, FormatOptions options, std::size_t size,
             std::size_t piece_bytes);
  /// Moves on to the start of the lines that the next piece repeats.
  void advance(std::string_view own, std::size_t lines);

  std::filesystem::path path_;
  FormatOptions options_;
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
