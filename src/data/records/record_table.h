#pragma once

// Tables whose rows are independent records, with no time to align them by.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "formats/document.h"

namespace mscred {

/// Which columns to read, and how.
struct RecordColumns {
  std::vector<std::string> numbers;
  std::vector<std::string> texts;
  /// Texts that may be absent, each by any of its names in any letter case.
  std::vector<std::vector<std::string>> extras;
};

struct NumberColumn {
  std::string name;
  std::vector<double> values;  ///< NaN where one is missing
};

struct TextColumn {
  std::string name;                ///< empty for an extra that is absent
  std::vector<std::string> words;  ///< in the order of their first use
  std::vector<std::uint32_t> codes;

  const std::string& at(std::size_t row) const { return words[codes[row]]; }
};

struct RecordTable {
  std::string source;
  std::vector<NumberColumn> numbers;
  std::vector<TextColumn> texts;
  std::vector<TextColumn> extras;
  std::vector<std::size_t> lines;
  std::vector<std::string> notes;
  std::vector<std::string> header;  ///< of the first file, with the columns that were not read

  std::size_t rows() const { return lines.size(); }
};

/// Throws `InputError` for a missing column, and for text where a number belongs. `from_feed` is
/// for a few records that cannot show their decimal mark.
RecordTable read_records(std::span<const Document> files, const RecordColumns& columns,
                         bool from_feed = false);

struct ColumnChoice {
  std::string label;  ///< It may be empty.
  std::vector<std::string> ignore;
  std::vector<std::string> categorical;  ///< though they hold numbers
};

/// Sorts the first file's columns by what they hold. Any label is the last of the texts.
RecordColumns choose_columns(const Document& file, const ColumnChoice& choice,
                             std::vector<std::string>& notes);

/// Chooses the columns, and reads them.
RecordTable read_labelled_records(std::span<const Document> files, const ColumnChoice& choice);

}  // namespace mscred
