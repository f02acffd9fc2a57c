#pragma once

#include <filesystem>
#include <span>

#include "data/read_options.h"
#include "data/readings.h"
#include "data/series.h"
#include "formats/document.h"

namespace mscred {

/// Reads files of any format, and folders of them. Throws `InputError` with the file, line and
/// value for whatever cannot be read in one way only.
Readings read_files(std::span<const std::filesystem::path> paths, ReadOptions options);

/// The same for a file that is in memory.
Readings read_file(const Document& file, ReadOptions options);

/// The same for one table that is in memory. `options` must have a model's signals, or a feed that
/// keeps all columns.
Readings read_text(const Document& file, const ReadOptions& options);

/// Reads and aligns them.
Series read_series(std::span<const std::filesystem::path> paths, const ReadOptions& options);
Series read_series(const Document& file, const ReadOptions& options);

/// The time of each of a table's rows, in the table's order, as a series counts it.
std::vector<std::int64_t> read_row_times(const Document& file, const ReadOptions& options);

}  // namespace mscred
