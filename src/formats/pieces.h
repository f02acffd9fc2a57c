#pragma once

#include <functional>
#include <optional>

#include "formats/document.h"

namespace mscred {

/// Cuts a long table into pieces. Each has the header, and begins with the last lines of the one
/// before.
class Pieces {
 public:
  struct Place {
    std::size_t skipped_lines = 0;   ///< of the table, between the header and the rest
    std::size_t repeated_lines = 0;  ///< of the piece before
    std::size_t last_line = 0;       ///< in the table
  };
  struct Piece {
    std::function<Document()> take;  ///< Once only, on any thread.
    Place place;
  };

  virtual ~Pieces() = default;

  virtual std::size_t header_lines() const = 0;
  virtual void rewind() = 0;
  /// Throws `InputError` for a table that cannot be cut.
  virtual std::optional<Piece> next() = 0;
};

}  // namespace mscred
