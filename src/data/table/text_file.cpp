#include "data/table/text_file.h"

#include <iconv.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <memory>
#include <string_view>
#include <system_error>

#include "core/large_buffer.h"
#include "core/path_name.h"
#include "core/text.h"
#include "data/refuse.h"

namespace mscred {
namespace {

using std::size_t;

constexpr size_t kMaxBytes = size_t{4} << 30U;
constexpr size_t kMaxLineBytes = size_t{16} << 20U;
// Measurements pack ten- or twentyfold. A small file may pack as well as it likes.
constexpr size_t kMaxPacking = 200;
constexpr size_t kSmallBytes = size_t{256} << 20U;
constexpr size_t kBlockBytes = size_t{1} << 16U;

struct Signature {
  std::string_view start;
  std::string_view advice;
};

constexpr std::array kSignatures{
    Signature{"\x28\xB5\x2F\xFD", "is compressed with zstd. Unpack it first."},
    Signature{"\xFD\x37zXZ", "is compressed with xz. Unpack it first."},
    Signature{"PK\x03\x04",
              "is an Excel workbook or a zip archive. Unpack it, give it to mscred's Python "
              "package, or save it as CSV: pandas.read_excel(FILE).to_csv(\"data.csv\")."},
    Signature{"\xD0\xCF\x11\xE0",
              "is an Excel workbook. Give it to mscred's Python package, or save it as CSV: "
              "pandas.read_excel(FILE).to_csv(\"data.csv\")."},
    Signature{"PAR1\x15",
              "is a Parquet file. Give it to mscred's Python package, or save it as CSV: "
              "pandas.read_parquet(FILE).to_csv(\"data.csv\")."},
};

void check_signature(std::string_view start, const std::string& name) {
  for (const Signature& signature : kSignatures) {
    if (start.starts_with(signature.start)) refuse("{} {}", name, signature.advice);
  }
}

size_t last_line_number(std::string_view text) {
  size_t line = 1;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\n' || (text[i] == '\r' && !text.substr(i).starts_with("\r\n"))) ++line;
  }
  return line;
}

// Looks at the bytes from `fresh` on, and returns where their last line starts. The lines that lie
// wholly among them are shorter than a block.
size_t check_line_length(std::string_view bytes, size_t fresh, size_t line_start,
                         const std::string& name) {
  const auto ends_line = [](char c) { return c == '\n' || c == '\r'; };
  const std::string_view block = bytes.substr(fresh);
  const auto* const end = std::ranges::find_if(block, ends_line);
  if (static_cast<size_t>(end - bytes.begin()) - line_start > kMaxLineBytes) {
    refuse("{}, line {}, is longer than the limit of 16 MiB. Each time needs a line of its own.",
           name, last_line_number(bytes.substr(0, line_start)));
  }
  return end == block.end() ? line_start : fresh + block.find_last_of("\r\n") + 1;
}

// zlib cannot tell how much of a pipe it has read, so only the limit on size holds there.
void check_packing(gzFile file, size_t unpacked, const std::string& name) {
  if (unpacked <= kSmallBytes) return;
  const z_off_t packed = gzoffset(file);
  if (packed <= 0 || unpacked / kMaxPacking <= static_cast<size_t>(packed)) return;
  refuse(
      "{} unpacks to over {} times its size, which is the limit. If that is right, unpack it "
      "first.",
      name, kMaxPacking);
}

std::string read_bytes(const std::filesystem::path& path, const std::string& name) {
  std::error_code unknown;
  // zlib passes on as it is whatever is not gzip.
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(
      path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb"), gzclose);
  if (!file && errno == ENOENT) refuse("{} does not exist.", name);
  if (!file) refuse("{} cannot be opened: {}.", name, std::generic_category().message(errno));

  const auto check_size = [&](size_t size) {
    if (size > kMaxBytes) refuse("{} holds more than the limit of 4 GiB. Split it up.", name);
  };
  std::string bytes;
  if (const size_t size = file_size(path, unknown); !unknown) {
    check_size(size);
    reserve_large(bytes, size);
  }
  std::string block(kBlockBytes, '\0');
  size_t line_start = 0;
  for (int count = 0; (count = gzread(file.get(), block.data(), kBlockBytes)) > 0;) {
    const size_t fresh = bytes.size();
    check_size(fresh + static_cast<size_t>(count));
    bytes.append(block, 0, static_cast<size_t>(count));
    if (fresh == 0) check_signature(bytes, name);
    line_start = check_line_length(bytes, fresh, line_start, name);
    check_packing(file.get(), bytes.size(), name);
  }
  int fault = Z_OK;
  gzerror(file.get(), &fault);
  if (fault == Z_ERRNO) {
    refuse("{} cannot be read: {}.", name, std::generic_category().message(errno));
  }
  if (fault != Z_OK)
    refuse("{} is gzip that is cut short or damaged. Pack or copy it again.", name);
  return bytes;
}

/// To within a block.
size_t leading_ascii(std::string_view bytes) {
  constexpr size_t kStride = 1024;
  size_t length = 0;
  for (; length + kStride <= bytes.size(); length += kStride) {
    unsigned char bits = 0;
    for (const char byte : bytes.substr(length, kStride)) bits |= static_cast<unsigned char>(byte);
    if (bits >= 0x80) break;
  }
  return length;
}

std::string to_utf8(std::string bytes, const std::string& encoding, const std::string& name) {
  // UTF-8 needs only checking, which is the first half of iconv's work, and its ASCII not even
  // that.
  const bool only_check = encoding == "UTF-8";
  iconv_t opened = iconv_open(only_check ? "WCHAR_T" : "UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    refuse("--encoding {} is unknown. `iconv -l` lists the names.", quote(encoding));
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  std::string text;
  if (!only_check) reserve_large(text, bytes.size());
  std::string block(kBlockBytes, '\0');
  char* in = bytes.data();
  for (size_t in_left = bytes.size(); in_left > 0;) {
    const size_t skipped = only_check ? leading_ascii({in, in_left}) : 0;
    in += skipped;
    in_left -= skipped;
    char* out = block.data();
    size_t out_left = block.size();
    const bool stuck =
        iconv(opened, &in, &in_left, &out, &out_left) == static_cast<size_t>(-1) && errno != E2BIG;
    if (!only_check) text.append(block, 0, block.size() - out_left);
    if (stuck) {
      if (only_check) text.assign(bytes.data(), in);
      refuse(
          "{}, line {}: byte 0x{:02X} is not {} text. If this is a text file, name its encoding "
          "with --encoding, such as windows-1252 or utf-16.",
          name, last_line_number(text), static_cast<unsigned char>(*in), printable(encoding));
    }
  }
  return only_check ? std::move(bytes) : std::move(text);
}

}  // namespace

TextFile read_text_file(const std::filesystem::path& path, const std::string& encoding) {
  const std::string name = path == "-" ? "standard input" : printable(path_name(path), 1000);
  return decode_text(name, read_bytes(path, name), encoding);
}

TextFile decode_text(std::string name, std::string bytes, const std::string& encoding) {
  TextFile file{.name = std::move(name)};
  file.text = to_utf8(std::move(bytes), encoding.empty() ? "UTF-8" : encoding, file.name);
  if (const size_t zero = file.text.find('\0'); zero != std::string::npos) {
    refuse(
        "{}, line {}, has a zero byte, so the file is binary or damaged. If it is UTF-16 text, "
        "add --encoding utf-16le.",
        file.name, last_line_number(std::string_view(file.text).substr(0, zero)));
  }
  constexpr std::string_view kByteOrderMark = "\uFEFF";
  if (file.text.starts_with(kByteOrderMark)) file.text.erase(0, kByteOrderMark.size());
  return file;
}

}  // namespace mscred
