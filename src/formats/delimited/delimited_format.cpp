#include "formats/delimited/delimited_format.h"

#include "core/refuse.h"
#include "formats/document.h"
#include "formats/unpack.h"

namespace mscred {
namespace {

void refuse_old_workbook(const RawFile& file) {
  if (file.bytes.starts_with("\xD0\xCF\x11\xE0")) {
    refuse(
        "{} is an Excel workbook of the old kind, or has a password. Save it as .xlsx with none, "
        "or "
        "give it to mscred's Python package.",
        file.name);
  }
}

void check_line_lengths(const RawFile& file) {
  constexpr std::size_t kMaxLineBytes = std::size_t{16} << 20U;
  const std::string_view bytes = file.bytes;
  for (std::size_t start = 0; bytes.size() - start > kMaxLineBytes;) {
    const std::size_t end = bytes.substr(start, kMaxLineBytes + 1).find_last_of("\r\n");
    if (end == std::string_view::npos) {
      refuse("{}, line {}, is longer than the limit of 16 MiB. Each time needs a line of its own.",
             file.name, last_line_number(bytes.substr(0, start)));
    }
    start += end + 1;
  }
}

}  // namespace

bool DelimitedFormat::recognises(const RawFile& file) const {
  return !is_zip(file.bytes);
}

void DelimitedFormat::check_start(const RawFile& start) const {
  refuse_old_workbook(start);
  check_line_lengths(start);
}

Document DelimitedFormat::read(RawFile file, const FormatOptions& options) const {
  check_start(file);
  return decode_text(std::move(file.name), std::move(file.bytes), options.encoding);
}

}  // namespace mscred
