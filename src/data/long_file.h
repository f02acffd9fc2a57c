#pragma once

#include <functional>

#include "data/reader.h"
#include "formats/delimited/text_pieces.h"

namespace mscred {

/// Reads a long file in pieces, in memory that does not grow with it, and gives the rows that
/// `read_series` would. Each piece is read as a file of its own. They overlap, and must agree
/// there, which shows that they have all made the same of dates, zones, marks and codes.
class LongFile {
 public:
  static constexpr size_t kPieceBytes = size_t{3} << 20U;

  /// Reads it once, to be sure of that. None for all that must be read whole: what is no long file
  /// of delimited text, is out of order, or has a fault. `options` must have a model's.
  static std::optional<LongFile> open(std::span<const std::filesystem::path> paths,
                                      const ReadOptions& options, size_t piece_bytes = kPieceBytes);

  /// The series without its values. Its times, and the notes on them, come with the parts.
  Series& outline() { return outline_; }
  size_t lines() const { return lines_; }
  /// By `for_each_part`, so far.
  size_t lines_read() const { return lines_read_; }
  /// Reads it again. Once only.
  void for_each_part(const std::function<void(const Series&)>& visit);

 private:
  /// What a piece holds.
  struct Stretch {
    Readings readings;
    Alignment alignment;
    TextPieces::Piece place;
  };

  LongFile(std::filesystem::path path, ReadOptions options, TextPieces pieces);
  Document document_of(std::string bytes) const;
  Stretch read(TextPieces::Piece piece, bool plans) const;
  /// Each has only readings that none before it had. Throws `InputError` where two disagree.
  void for_each_stretch(bool plans, const std::function<void(Stretch&)>& visit);
  void survey();

  std::filesystem::path path_;
  ReadOptions options_;
  TextPieces pieces_;
  size_t header_lines_ = 0;
  size_t lines_ = 0;
  size_t lines_read_ = 0;
  Series outline_;
};

}  // namespace mscred
