#pragma once

#include "data/readings.h"
#include "data/series.h"

namespace mscred {

/// Follows a series' rows, to tell the user where they differ from the readings, and of outages.
class AlignmentNotes {
 public:
  /// It must outlive this, and need have no rows.
  explicit AlignmentNotes(const Series& series) : series_(series) {}

  void add_row(std::int64_t time, RowState state);
  /// Of these readings, which follow any earlier ones.
  void add_switches(const Readings& readings);

  /// With those of long outages, which a series does not keep.
  std::size_t rows() const { return rows_; }
  std::vector<std::string> texts(bool is_as_read) const;

 private:
  struct Switch {
    std::string name;
    std::optional<std::pair<std::int64_t, double>> last;
  };

  void note_silent_switches(std::vector<std::string>& notes) const;

  const Series& series_;
  std::size_t rows_ = 0;
  std::int64_t last_row_ = 0;
  std::int64_t last_reading_ = 0;
  std::optional<std::int64_t> outage_start_;  ///< while one lasts
  std::size_t outages_ = 0;
  std::pair<double, std::int64_t> longest_;  ///< its length and its start
  std::vector<Switch> switches_;
};

/// As `AlignmentNotes::rows`.
std::size_t count_all_rows(const Series& series);

/// Adds those notes to a whole series.
void note_alignment(const Readings& readings, Series& series);

}  // namespace mscred
