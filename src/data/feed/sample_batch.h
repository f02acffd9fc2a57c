#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/state_archive.h"
#include "data/read_options.h"
#include "formats/document.h"

namespace mscred {

/// One line of a feed.
struct Sample {
  struct Reading {
    std::uint64_t input = 0;  ///< as for `Aligner`
    double value = 0;

    bool operator==(const Reading&) const = default;
  };

  std::int64_t time = 0;
  bool partial = false;   ///< Other signals' lines may have the same time, as in a long layout.
  bool has_twin = false;  ///< The next sample repeats its time, and is averaged with it.
  std::vector<Reading> readings;
  bool came_earlier = false;  ///< It was kept back from an earlier batch.

  /// Whether only one of the two could be taken, if they had the same time.
  bool overlaps(const Sample& other) const;
  /// Whether it goes on after the other, and is neither an earlier line nor that one again.
  bool follows(const Sample& other) const {
    return time > other.time || (time == other.time && !other.overlaps(*this));
  }
};

/// `inputs` is how many the samples may have.
void serialize_samples(StateArchive& archive, std::string_view name, std::vector<Sample>& samples,
                       std::size_t inputs);

/// Lines of a feed that came together.
struct SampleBatch {
  TimeKind kind = TimeKind::row_number;
  std::vector<Sample> samples;  ///< oldest first
  std::vector<std::string> notes;
  std::vector<std::string> missing;  ///< the columns that lack a reading in any of its lines

  /// What its readings' inputs are.
  std::vector<std::string> names;
  std::vector<std::string> units;
  std::vector<std::string> long_columns;           ///< as in `Alignment`
  std::map<std::string, std::int64_t> good_codes;  ///< likewise
};

/// Reads a table as `read_files` would. `options` are as for `read_text`, with a feed.
SampleBatch read_samples(const Document& file, const ReadOptions& options);

}  // namespace mscred
