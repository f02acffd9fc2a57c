#pragma once

#include <cstddef>

namespace mscred {

/// Rows of a series, counted from 0. Both ends are included.
struct RowRange {
  std::size_t first = 0;
  std::size_t last = 0;

  bool operator==(const RowRange&) const = default;
};

}  // namespace mscred
