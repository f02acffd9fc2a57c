#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "data/align/alignment.h"
#include "formats/document.h"

namespace mscred {

class FeedNumbers;

/// A few rows of a feed show less than a file does, so the feed's past stands in.
struct FeedContext {
  std::optional<std::int64_t> next_time;  ///< as ticks; none before the first row
  /// The sender hears of a refusal, so no doubtful line is skipped.
  bool strict = false;
  FeedNumbers* numbers = nullptr;  ///< It learns from each batch that is read.
  /// If given, the columns of numbers that no model wants are read too, after the wanted ones. It
  /// has the unit of each that the feed has had.
  const std::map<std::string, std::string>* other_units = nullptr;
};

/// The flags for reading, as the user typed them. Each is empty unless it was given.
struct ReadOptions {
  /// The signals that a model needs, which the series then has in this order. When empty, every
  /// column of numbers is a signal.
  std::vector<std::string> wanted;
  std::vector<std::string> units;   ///< of `wanted`; cells in other units are converted to them
  std::optional<Alignment> learnt;  ///< that model's; the flags below override it
  std::optional<FeedContext> feed;  ///< none for a file

  std::vector<std::string> ignore;
  std::vector<std::string> only;
  std::vector<std::string> levels;  ///< signals that are no running totals, though they only rise
  std::string label_column;         ///< of 0 and 1, or false and true; it is no signal
  std::string time_column;
  std::string time_format;  ///< as for strptime
  std::string encoding;     ///< as iconv names it; UTF-8 when empty
  std::string sheet;        ///< of a workbook
  std::string timezone;
  std::vector<std::string> long_columns;  ///< those that name a series, then the values' or *
  std::string step;
  std::string from;
  std::string to;
  std::vector<std::string> off_when;
  std::string grace;
  std::size_t threads = 0;  ///< at most; 0 for all cores

  FormatOptions format() const { return {encoding, sheet}; }
  const std::string& zone() const {
    return timezone.empty() && learnt ? learnt->timezone : timezone;
  }
  const std::vector<std::string>& conditions() const {
    return off_when.empty() && learnt ? learnt->off_when : off_when;
  }
};

}  // namespace mscred
