#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "data/table/delimited.h"
#include "data/table/text_file.h"

namespace mscred {

/// What most of a column's cells are.
enum class Content : std::uint8_t { nothing, numbers, dates, times_of_day, text };

/// Where the table is in a file, judged from the file's start.
struct Layout {
  char delimiter = ',';
  Record header;  ///< If there is none, it has no fields, and the first row's line.
  std::vector<std::string> names;  ///< All different, or empty for a column that has none.
  std::vector<Content> contents;   ///< one for each name
  std::vector<Record> titles;      ///< above the names
  std::vector<Record> labels;      ///< between the names and the data
  std::vector<Record> first_rows;  ///< of data; at least one
  std::vector<std::string> notes;
};

Layout find_layout(const TextFile& file);

/// Whether a column's numbers rise all through the first rows.
bool rises(const Layout& layout, std::size_t column);

/// Whether the text is a number, a date or a time of day.
bool could_be_time(std::string_view text);

/// Whether a line that starts with this text is marked as a comment.
bool is_comment(std::string_view text);

/// Whether a record among the data is a comment, a row of totals or the header again.
bool is_remark(const RecordView& record, const Layout& layout);

}  // namespace mscred
