#pragma once

// Historians write a code beside each reading that says whether to trust it.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/sheets/series_keys.h"
#include "data/table/batch.h"
#include "data/table/column_roles.h"

namespace mscred {

struct Quality {
  std::vector<std::string> columns;                ///< those that hold the codes
  std::map<std::string, std::int64_t> good_codes;  ///< as in `Alignment`
  /// For each column that has a bad reading, whether each row's is one.
  std::map<std::string, std::vector<bool>> bad_rows;
};

/// Takes the columns of quality codes out of the table, and notes the readings that they mark as
/// bad. A column is one only if both its name and its cells say so, and neither a flag nor the
/// model gives it another job.
Quality take_quality(Batch& table, const ReadOptions& options);

/// Makes the bad readings missing.
void drop_bad_readings(Batch& table, const Quality& quality);

// What the cells of a column of quality codes mean.

inline constexpr std::int64_t kOpcGood = 192;

/// A column's cells, sorted by what they could mean.
class QualityCodes {
 public:
  QualityCodes(const Keys& keys, QualityWord word);

  /// Few different cells, and next to no word that is no quality.
  bool could_be_quality() const { return plausible_; }
  /// How many rows have each number.
  const std::map<std::int64_t, std::size_t>& numbers() const { return numbers_; }
  /// The code for a good reading, if the numbers can only be OPC's, or are true and false.
  std::optional<std::int64_t> evident_good_code() const;
  /// Whether all numbers are codes of the system in which `good` marks a good reading.
  bool fits(std::int64_t good) const;
  /// Numbers are bad only if `good` is known.
  bool is_bad(std::string_view text, std::optional<std::int64_t> good) const;

 private:
  QualityWord word_;
  std::map<std::int64_t, std::size_t> numbers_;
  bool has_truth_values_ = false;
  bool plausible_ = false;
};

}  // namespace mscred
