#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "data/series.h"

namespace mscred {

struct ReadOptions {
  /// The signals that a model needs, which the series then has in this order. When empty, every
  /// column of numbers is a signal.
  std::vector<std::string> wanted;
  std::vector<std::string> ignore;
  std::string time_column;
  std::string time_format;  ///< as for strptime
  std::string encoding;     ///< as iconv names it; UTF-8 when empty
};

/// Reads delimited text files as one series. Throws `InputError` with the file, line and value for
/// whatever cannot be read in one way only.
Series read_series(std::span<const std::filesystem::path> files, const ReadOptions& options);

struct LabelledSeries {
  Series series;
  std::vector<std::uint8_t> labels;  ///< 0 or 1 for each row
};

/// Also reads a column of 0 and 1, or false and true, which is no signal.
LabelledSeries read_labelled_series(std::span<const std::filesystem::path> files,
                                    const ReadOptions& options, const std::string& label_column);

}  // namespace mscred
