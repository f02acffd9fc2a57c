#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "data/range_table.h"
#include "data/reader.h"
#include "data/row_range.h"

namespace mscred {

struct Ranges {
  RangeTable table;
  std::vector<RowRange> rows;  ///< one for each of the table's records
};

/// Reads a file of `start,end` times, or row numbers for a series that has no times, and finds
/// their rows. Of `options`, the encoding counts, and the time format where it fits. Throws
/// `InputError` for a range that holds no row. What the user should know is added to the series'
/// notes.
Ranges read_ranges(const std::filesystem::path& path, Series& series, const ReadOptions& options);

/// For each of `rows` rows, 1 if a range holds it, and else 0.
std::vector<std::uint8_t> mark_rows(std::span<const RowRange> ranges, std::size_t rows);

}  // namespace mscred
