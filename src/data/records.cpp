#include "data/records.h"

#include <algorithm>
#include <new>

namespace mscred {
namespace {

std::string_view trimmed(std::string_view text) {
  // Joined files leave byte-order marks inside, and spreadsheets pad with no-break spaces.
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view pad : {" ", "\t", "\n", "\u00A0", "\uFEFF"}) {
      if (text.starts_with(pad)) text.remove_prefix(pad.size());
      if (text.ends_with(pad)) text.remove_suffix(pad.size());
    }
  }
  return text;
}

bool is_plain(char byte) {
  return byte > ' ' && byte <= '~';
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
  std::string_view text(static_cast<const char*>(bytes), size);
  if (!text.empty() && !(is_plain(text.front()) && is_plain(text.back()))) text = trimmed(text);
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

std::size_t Record::filled_width() const {
  std::size_t width = fields.size();
  while (width > 0 && fields[width - 1].empty()) --width;
  return width;
}

RecordReader::RecordReader(std::string_view text, char delimiter)
    : rest_(text), aligned_(delimiter == ' ') {
  // Not strict, since names such as `2" valve` are common.
  csv_init(&parser_, CSV_REPALL_NL);
  csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
  // libcsv would skip a delimiter that it takes for padding.
  if (aligned_) csv_set_space_func(&parser_, [](unsigned char /*byte*/) { return 0; });
  // The buffer grows by this much, and an unclosed quote makes it as large as the file.
  csv_set_blk_size(&parser_, std::size_t{1} << 16U);
}

RecordReader::~RecordReader() {
  csv_free(&parser_);
}

bool RecordReader::next(Record& record) {
  while (!rest_.empty()) {
    read_record(record);
    if (record.open_quote || record.filled_width() > 0) return true;
  }
  return false;
}

// libcsv gets a line at a time, as it does not count them.
void RecordReader::read_record(Record& record) {
  Sink sink{record.fields};
  const auto feed = [&](std::string_view text) {
    const size_t used = csv_parse(&parser_, text.data(), text.size(), add_field, end_record, &sink);
    if (used != text.size() || sink.out_of_memory) throw std::bad_alloc();
  };
  record.line = lines_read_ + 1;
  while (!sink.complete && !rest_.empty()) {
    const auto* end = std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; });
    const std::string_view line(rest_.begin(), end);
    feed(aligned_ ? with_single_spaces(line) : line);
    feed("\n");
    ++lines_read_;
    rest_.remove_prefix(line.size());
    record.ends_line = !rest_.empty();
    if (record.ends_line) rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
  }
  record.open_quote = !sink.complete;
  record.has_line_break = lines_read_ > record.line;
  record.fields.resize(sink.count);
}

}  // namespace mscred
