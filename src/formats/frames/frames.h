#pragma once

// Frames become documents, so that one reader, with all its checks, serves files and frames. Their
// names are on line 0, and their first row on line 1.

#include "formats/pieces.h"
#include "mscred/data.h"

namespace mscred {

/// That of its longest column.
std::size_t row_count(const Frame& frame);

/// The frame must outlive the result.
Frames in_pieces(const Frame& frame);

/// `blank` has the name and the form that the document gets. It holds only the first piece.
Document frames_document(const Frames& frames, Document blank);

class FramePieces final : public Pieces {
 public:
  FramePieces(Frames frames, Document blank)
      : frames_(std::move(frames)), blank_(std::move(blank)) {}

  std::size_t header_lines() const override { return 0; }
  void rewind() override;
  std::optional<Piece> next() override;

 private:
  Frames frames_;
  Document blank_;
  Frames::Next next_;
  Frame repeated_;
  std::size_t rows_ = 0;  ///< so far
};

}  // namespace mscred
