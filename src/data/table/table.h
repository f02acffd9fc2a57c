#pragma once

#include <map>
#include <string>
#include <vector>

#include "data/read_options.h"
#include "data/table/column.h"
#include "data/table/text_file.h"
#include "data/time/timeline.h"

namespace mscred {

/// One file, with its rows in the file's order.
struct Table {
  std::string file;
  char delimiter = ',';
  bool from_feed = false;
  std::vector<std::string> header;           ///< every name, the time's too
  std::vector<Column> columns;               ///< all but the time
  std::map<std::string, std::string> units;  ///< by name, for the columns that state one
  std::string time_name;
  Timeline times;
  std::vector<std::size_t> lines;  ///< where each row is
  std::vector<std::string> notes;  ///< without the file's name
};

Table read_table(const TextFile& file, const ReadOptions& options);

/// Hands over the values of a column, in which "1,234" and "1.234" mean what the rest of the column
/// or of the table shows. Throws if nothing does.
std::vector<double> take_values(Table& table, Column& column);

}  // namespace mscred
