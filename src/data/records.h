#pragma once

#include <csv.h>

#include <string>
#include <string_view>
#include <vector>

namespace mscred {

/// A row of delimited text. It has several lines if a quoted field does.
template <class Text>
struct BasicRecord {
  std::size_t line = 0;  ///< where it starts, from 1
  std::vector<Text> fields;
  bool ends_line = true;    ///< False for a last line that has no line end.
  bool open_quote = false;  ///< The text ended inside a quoted field.
  bool has_line_break = false;

  /// Empty beyond the last field.
  std::string_view field(std::size_t column) const {
    return column < fields.size() ? std::string_view(fields[column]) : std::string_view();
  }
  /// The number of fields up to the last that is not empty.
  std::size_t filled_width() const {
    std::size_t width = fields.size();
    while (width > 0 && fields[width - 1].empty()) --width;
    return width;
  }
};

using Record = BasicRecord<std::string>;
/// Spares the copies, but lasts only until its reader reads again.
using RecordView = BasicRecord<std::string_view>;

/// Splits text into records, with any line ends. Fields lose their quotes and padding.
class RecordReader {
 public:
  /// `text` must outlive the reader. With a space as the delimiter, any run of blanks is one.
  RecordReader(std::string_view text, char delimiter);
  ~RecordReader();
  RecordReader(const RecordReader&) = delete;
  RecordReader& operator=(const RecordReader&) = delete;

  /// Reads the next record that has a field that is not empty, reusing the memory of `record`.
  bool next(Record& record);
  bool next(RecordView& record);

 private:
  std::string_view take_line(RecordView& record);
  void split_with_libcsv(std::string_view line, RecordView& record);

  std::string_view rest_;
  char delimiter_;
  std::size_t lines_read_ = 0;
  const char* line_feed_ = nullptr;  ///< the next, or the end of the text
  std::vector<std::string> unquoted_;
  RecordView view_;
  csv_parser parser_{};
};

}  // namespace mscred
