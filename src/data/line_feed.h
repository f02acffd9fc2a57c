#pragma once

#include <optional>
#include <string>

#include "data/batch.h"

namespace mscred {

/// Reads a table that arrives line by line. Each row is read on its own below the header, so how
/// the lines are spaced in time changes nothing.
class LineFeed {
 public:
  /// `options` are as for `read_batch`.
  LineFeed(std::string name, ReadOptions options);

  /// Takes a line without its end. The batch is empty until the data begins, and for a remark.
  /// Throws `InputError`, after which later lines can still be taken.
  Batch add(std::string_view line, std::optional<std::int64_t> next_time);
  /// Throws if the lines so far held no table. No lines, or a header alone, are no fault.
  void finish() const;

  /// Whether a row has been read, which shows that the header suits the model.
  bool started() const { return started_; }

 private:
  bool find_header();

  std::string name_;
  ReadOptions options_;
  std::string header_;  ///< all above the data
  std::size_t header_lines_ = 0;
  std::size_t lines_ = 0;
  bool has_header_ = false;
  bool started_ = false;
};

}  // namespace mscred
