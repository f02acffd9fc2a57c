#pragma once

#include <functional>

#include "data/reader.h"
#include "formats/pieces.h"

namespace mscred {

/// Reads a long table in pieces, in memory that does not grow with it, and gives the rows that
/// `read_series` would. Each piece is read as a file of its own. They overlap, and must agree
/// there, which shows that they have all made the same of dates, zones, marks and codes.
class LongTable {
 public:
  static constexpr size_t kPieceBytes = size_t{3} << 20U;

  /// Reads it once, to be sure of that. None for all that must be read whole: what is out of order,
  /// or has a fault. `options` must have a model's, and no period.
  static std::optional<LongTable> open(std::unique_ptr<Pieces> pieces, const ReadOptions& options);
  /// Likewise, and none unless it is one file, of Parquet or of much delimited text.
  static std::optional<LongTable> open(std::span<const std::filesystem::path> paths,
                                       const ReadOptions& options,
                                       size_t piece_bytes = kPieceBytes);
  /// For what had to be read whole. It still spares a second copy, as aligned rows.
  LongTable(Readings readings, const ReadOptions& options);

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
    Pieces::Place place;
    bool counts_rows = false;
  };

  LongTable(std::unique_ptr<Pieces> pieces, ReadOptions options);
  Stretch read(Pieces::Piece piece, bool plans) const;
  /// Each has only readings that none before it had. Throws `InputError` where two disagree.
  void for_each_stretch(bool plans, const std::function<void(Stretch&)>& visit);
  void survey();

  ReadOptions options_;
  std::unique_ptr<Pieces> pieces_;
  Stretch whole_;  ///< if there are no pieces
  size_t lines_ = 0;
  size_t lines_read_ = 0;
  Series outline_;
};

}  // namespace mscred
