#include "data/table/delimited.h"

#include <new>

#include "data/table/cell.h"

namespace mscred {
namespace {

bool is_plain(char byte) {
  return byte > ' ' && byte <= '~';
}

inline std::string_view trimmed(std::string_view text) {
  const bool bare = text.empty() || (is_plain(text.front()) && is_plain(text.back()));
  return bare ? text : without_padding(text);
}

void split_at_each(char delimiter, std::string_view line, std::vector<std::string_view>& fields) {
  for (std::size_t end = 0; (end = line.find(delimiter)) != std::string_view::npos;) {
    fields.push_back(trimmed(line.substr(0, end)));
    line.remove_prefix(end + 1);
  }
  fields.push_back(trimmed(line));
}

std::string with_single_spaces(std::string_view line) {
  std::string single;
  for (const char byte : trimmed(line)) {
    const bool blank = byte == ' ' || byte == '\t';
    if (!blank || !single.ends_with(' ')) single += blank ? ' ' : byte;
  }
  return single;
}

// Exceptions must not cross libcsv, so failure is a flag.
struct Sink {
  std::vector<std::string>& fields;
  std::size_t count = 0;
  bool complete = false;
  bool out_of_memory = false;
};

void add_field(void* bytes, std::size_t size, void* context) {
  Sink& sink = *static_cast<Sink*>(context);
  const std::string_view text = trimmed({static_cast<const char*>(bytes), size});
  try {
    if (sink.count == sink.fields.size()) sink.fields.emplace_back();
    sink.fields[sink.count++].assign(text);
  } catch (const std::bad_alloc&) {
    sink.out_of_memory = true;
  }
}

void end_record(int /*terminator*/, void* context) {
  static_cast<Sink*>(context)->complete = true;
}

}  // namespace

RecordReader::RecordReader(std::string_view text, char delimiter)
    : rest_(text), delimiter_(delimiter) {
  // Not strict, since names such as `2" valve` are common.
  csv_init(&parser_, CSV_REPALL_NL);
  csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
  // libcsv would skip a delimiter that it takes for padding.
  if (delimiter == ' ') csv_set_space_func(&parser_, [](unsigned char /*byte*/) { return 0; });
  // The buffer grows by this much, and an unclosed quote makes it as large as the file.
  csv_set_blk_size(&parser_, std::size_t{1} << 16U);
}

RecordReader::RecordReader(const Document& file, char delimiter, Spelling spelling)
    : RecordReader(file.text, delimiter) {
  file_ = &file;
  cells_ = file.cells;
  spelling_ = spelling;
}

RecordReader::~RecordReader() {
  csv_free(&parser_);
}

bool RecordReader::next(Record& record) {
  if (!next(view_)) return false;
  record.line = view_.line;
  record.fields.assign(view_.fields.begin(), view_.fields.end());
  record.ends_line = view_.ends_line;
  record.open_quote = view_.open_quote;
  record.has_line_break = view_.has_line_break;
  return true;
}

bool RecordReader::next_cells(RecordView& record) {
  while (lines_read_ == cells_->rows().size()) {
    if (file_ == nullptr || !file_->later_cells) return false;
    if (!next_piece_) next_piece_ = file_->later_cells();
    std::shared_ptr<const Cells> piece = next_piece_();
    if (!piece) {
      file_ = nullptr;
      return false;
    }
    cells_ = std::move(piece);
    lines_read_ = 0;
  }
  record.borrows_from_reader = static_cast<bool>(next_piece_);
  record.line = cells_->rows()[lines_read_++].line;
  record.fields.assign(cells_->width(), {});
  unquoted_.resize(cells_->width());
  for (std::size_t i = 0; spelling_ == Spelling::wanted && i < cells_->width(); ++i)
    record.fields[i] = spelling(field(record, i), unquoted_[i]);
  return true;
}

bool RecordReader::next(RecordView& record) {
  if (cells_ != nullptr) return next_cells(record);
  while (!rest_.empty()) {
    record.line = lines_read_ + 1;
    record.fields.clear();
    record.open_quote = false;
    const char* const quote = quote_.next(rest_);
    const std::string_view line = take_line(record);
    // Most lines have no quotes, and libcsv takes several times as long to find that out.
    record.borrows_from_reader = delimiter_ == ' ' || quote < line.data() + line.size();
    if (!record.borrows_from_reader) {
      split_at_each(delimiter_, line, record.fields);
    } else {
      split_with_libcsv(line, record);
    }
    record.has_line_break = lines_read_ > record.line;
    if (record.open_quote || record.filled_width() > 0) return true;
  }
  return false;
}

std::string_view RecordReader::take_line(RecordView& record) {
  const char* const end = std::min(line_feed_.next(rest_), carriage_return_.next(rest_));
  const std::string_view line = rest_.substr(0, static_cast<std::size_t>(end - rest_.data()));
  ++lines_read_;
  rest_.remove_prefix(line.size());
  record.ends_line = !rest_.empty();
  if (record.ends_line) rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
  return line;
}

// libcsv gets a line at a time, as it does not count them.
void RecordReader::split_with_libcsv(std::string_view line, RecordView& record) {
  Sink sink{unquoted_};
  const auto feed = [&](std::string_view text) {
    const size_t used = csv_parse(&parser_, text.data(), text.size(), add_field, end_record, &sink);
    if (used != text.size() || sink.out_of_memory) throw std::bad_alloc();
  };
  for (;; line = take_line(record)) {
    feed(delimiter_ == ' ' ? with_single_spaces(line) : line);
    feed("\n");
    if (sink.complete || rest_.empty()) break;
  }
  record.open_quote = !sink.complete;
  record.fields.assign(unquoted_.data(), unquoted_.data() + sink.count);
}

}  // namespace mscred
