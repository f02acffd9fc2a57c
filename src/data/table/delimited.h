#pragma once

#include <csv.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "formats/document.h"

namespace mscred {

/// A row of delimited text. It has several lines if a quoted field does.
template <class Text>
struct BasicRecord {
  std::size_t line = 0;  ///< where it starts, from 1
  std::vector<Text> fields;
  bool ends_line = true;    ///< False for a last line that has no line end.
  bool open_quote = false;  ///< The text ended inside a quoted field.
  bool has_line_break = false;
  bool borrows_from_reader = false;  ///< Its fields are not views of the document, as after quotes.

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
/// Spares the copies, but one that borrows from its reader lasts only until that reads again.
using RecordView = BasicRecord<std::string_view>;

/// Whether a record of typed cells shows them as text, or has only empty fields.
enum class Spelling : std::uint8_t { wanted, spared };

/// Splits text into records, with any line ends, or goes through a document's typed cells. Fields
/// lose their quotes and padding.
class RecordReader {
 public:
  /// `text` must outlive the reader. With a space as the delimiter, any run of blanks is one.
  RecordReader(std::string_view text, char delimiter);
  RecordReader(const Document& file, char delimiter, Spelling spelling = Spelling::wanted);
  ~RecordReader();
  RecordReader(const RecordReader&) = delete;
  RecordReader& operator=(const RecordReader&) = delete;

  /// Reads the next record that has a field that is not empty, reusing the memory of `record`.
  bool next(Record& record);
  bool next(RecordView& record);

  /// Of the record that was read last, with its type.
  Field field(const RecordView& record, std::size_t column) const {
    return cells_ == nullptr ? Field(record.field(column))
                             : cells_->at(cells_->rows()[lines_read_ - 1], column);
  }

 private:
  /// Finds a byte again and again, but searches only when it has been passed. Otherwise, one that
  /// the text lacks would cost a search for each line.
  struct Seeker {
    char byte = 0;
    const char* found = nullptr;

    /// Its first place in `rest`, or the end.
    const char* next(std::string_view rest) {
      if (found == nullptr || found < rest.data())
        found = rest.data() + std::min(rest.find(byte), rest.size());
      return found;
    }
  };

  bool next_cells(RecordView& record);
  std::string_view take_line(RecordView& record);
  void split_with_libcsv(std::string_view line, RecordView& record);

  const Document* file_ = nullptr;
  std::shared_ptr<const Cells> cells_;
  Document::NextCells next_piece_;  ///< once the document's own cells are read
  Spelling spelling_ = Spelling::wanted;
  std::string_view rest_;
  char delimiter_;
  std::size_t lines_read_ = 0;
  Seeker line_feed_{'\n'};
  Seeker carriage_return_{'\r'};
  Seeker quote_{'"'};
  std::vector<std::string> unquoted_;
  RecordView view_;
  csv_parser parser_{};
};

}  // namespace mscred
