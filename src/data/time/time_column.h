#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/read_options.h"
#include "data/table/layout.h"
#include "data/time/timeline.h"

namespace mscred {

struct TimeColumns {
  std::optional<std::size_t> main;
  /// Where `main` holds only the date: the time of day, or the hour and perhaps the minute.
  std::vector<std::size_t> clock;
  /// The dates above the header, which may give a year that the rows lack.
  std::vector<std::int64_t> title_dates;
};

TimeColumns find_time_columns(const Layout& layout, const ReadOptions& options,
                              const std::string& file);

/// A row's time as one field. `joined` holds it if it has several columns.
Field time_field(std::span<const Field> row, const TimeColumns& columns, std::string& joined);

}  // namespace mscred
