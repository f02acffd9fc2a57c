#pragma once

#include <string>
#include <vector>

#include "data/labels/row_range.h"
#include "data/reader.h"
#include "data/table/delimited.h"

namespace mscred {

/// A file of ranges, as it is written.
struct RangeTable {
  std::string file;
  char delimiter = ',';
  std::vector<std::string> names;  ///< empty unless a header names the start and the end
  std::size_t start_column = 0;
  std::size_t end_column = 1;
  std::vector<Record> records;  ///< Each has a start and an end.
};

struct Ranges {
  RangeTable table;
  std::vector<RowRange> rows;  ///< one for each of the table's records
};

/// How many of a file's ranges must meet the data.
enum class Overlap : std::uint8_t { some, none };

/// Reads a file of `start,end` times, or row numbers for a series that has no times, and finds
/// their rows. Ranges outside the series are dropped. Of `options`, the zone
/// counts, and the time format where it fits. What the user should know is added to the series'
/// notes.
Ranges read_ranges(const Document& file, Series& series, const ReadOptions& options,
                   Overlap needed = Overlap::some);

/// Marks the rows of such a file as not normal.
void exclude_ranges(const Document& file, Series& series, const ReadOptions& options);

/// For each of `rows` rows, 1 if a range holds it, and else 0.
std::vector<std::uint8_t> mark_rows(std::span<const RowRange> ranges, std::size_t rows);

}  // namespace mscred
