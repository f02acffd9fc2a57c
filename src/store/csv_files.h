#pragma once

#include <string>

#include "core/atomic_file.h"
#include "data/synth.h"
#include "sensors/events/event.h"
#include "sensors/scoring/scorer.h"

namespace mscred {

/// Users' text as one CSV field. Text that a spreadsheet would run as a formula gets a leading '.
std::string csv_field(std::string_view text);

/// Writes time,score,alarm,status row by row, with each signal's contribution if asked.
class ScoresWriter {
 public:
  ScoresWriter(AtomicFile& file, const Series& series, bool contributions);

  /// Of a row of the series, or of a part of it.
  void add(const Series& part, size_t row, const RowScore& score);

 private:
  AtomicFile& file_;
  size_t contributions_;  ///< columns
  std::string line_;
};

/// Writes row by row the time, and each signal's reading, expected value and band. Conditions are
/// left out.
class ExpectedWriter {
 public:
  ExpectedWriter(AtomicFile& file, const Series& series, const Model& model);

  void add(const Series& part, size_t row, const RowScore& score);

 private:
  AtomicFile& file_;
  std::vector<size_t> signals_;
  std::string line_;
};

void write_events(AtomicFile& file, const Series& series, std::span<const Event> events);

/// Writes train.csv, test.csv and causes.csv.
void write_synthetic(const Synthetic& made, const std::filesystem::path& folder);

}  // namespace mscred
