#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "data/read_options.h"
#include "data/table/column.h"
#include "data/time/timeline.h"
#include "formats/document.h"

namespace mscred {

/// A document as typed columns with their times, with its rows in their own order.
struct Batch {
  std::string file;
  std::string format;  ///< empty for delimited text
  char delimiter = ',';
  bool from_feed = false;
  std::vector<std::string> header;           ///< every name, the time's too
  std::vector<Column> columns;               ///< all but the time
  std::map<std::string, std::string> units;  ///< by name, for the columns that state one
  std::string time_name;
  Timeline times;
  std::vector<std::size_t> lines;    ///< where each row is
  std::vector<std::string> notes;    ///< without the file's name
  std::optional<Mark> decimal;       ///< what a feed knows, for numbers that do not show it
  const Document* source = nullptr;  ///< only for `for_each_row`
};

Batch read_batch(const Document& file, const ReadOptions& options, bool times_only = false);

/// Calls visit(row, fields) for each row, with the cells of the named columns as they were written.
/// Keeping those would double the memory, so they come from the document, which must still exist.
void for_each_row(const Batch& table, std::span<const std::string> columns,
                  const std::function<void(std::size_t, std::span<const Field>)>& visit);

/// The decimal mark, if the numbers show exactly one.
std::optional<Mark> shown_mark(std::span<const Column> columns);

/// For a column with a cell such as "1,234" that nothing settles.
[[noreturn]] void refuse_unclear_number(const Batch& table, const Column& column);

/// Hands over the values of a column, in which "1,234" and "1.234" mean what the rest of the column
/// or of the table shows. Throws if nothing does. Cells with a unit are converted to `unit`, and
/// refused if they cannot be.
std::vector<double> take_values(Batch& table, Column& column, std::string_view unit = {});

/// The unit for a column whose cells have units: the one that the table states, or else the most
/// common. Throws if some numbers have none, and nothing tells theirs.
std::string choose_unit(const Batch& table, const Column& column);

}  // namespace mscred
