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

}  // namespace mscred
