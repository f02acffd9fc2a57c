#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "data/read_options.h"
#include "data/table/text_file.h"

namespace mscred {

/// One line of a feed.
struct Sample {
  struct Reading {
    std::uint64_t input = 0;  ///< as for `Aligner`
    double value = 0;
  };

  std::int64_t time = 0;
  bool partial = false;   ///< Of a long layout: other signals' lines may have the same time.
  bool has_twin = false;  ///< The next sample repeats its time, and is averaged with it.
  std::vector<Reading> readings;
};

/// Lines of a feed that came together.
struct Batch {
  TimeKind kind = TimeKind::row_number;
  std::vector<Sample> samples;  ///< oldest first
  std::vector<std::string> notes;
};

/// Reads a table as `read_files` would. `options` must have a model's signals, and a feed.
Batch read_batch(const TextFile& file, const ReadOptions& options);

}  // namespace mscred
