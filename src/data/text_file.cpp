#include "data/text_file.h"

#include <iconv.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <memory>
#include <string_view>
#include <system_error>

#include "core/text.h"
#include "data/refuse.h"

namespace mscred {
namespace {

using std::size_t;

constexpr size_t kMaxBytes = size_t{4} << 30U;
constexpr size_t kBlockBytes = size_t{1} << 16U;

struct Signature {
  std::string_view start;
  std::string_view advice;
};

constexpr std::array kSignatures{
    Signature{"\x28\xB5\x2F\xFD", "is compressed with zstd. Unpack it first."},
    Signature{"\xFD\x37zXZ", "is compressed with xz. Unpack it first."},
    Signature{"PK\x03\x04", "is an Excel workbook or a zip archive. Save it as CSV, or unpack it."},
    Signature{"\xD0\xCF\x11\xE0", "is an Excel workbook. Save it as CSV."},
    Signature{"PAR1\x15", "is a Parquet file. Save it as CSV, as pandas does with to_csv."},
};

std::string read_bytes(const std::filesystem::path& path, const std::string& name) {
  std::error_code unknown;
  if (is_directory(path, unknown)) refuse("{} is a folder. Name the CSV files in it.", name);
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
    bytes.reserve(size);
  }
  std::string block(kBlockBytes, '\0');
  for (int count = 0; (count = gzread(file.get(), block.data(), kBlockBytes)) > 0;) {
    check_size(bytes.size() + static_cast<size_t>(count));
    bytes.append(block, 0, static_cast<size_t>(count));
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

size_t last_line_number(std::string_view text) {
  size_t line = 1;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\n' || (text[i] == '\r' && !text.substr(i).starts_with("\r\n"))) ++line;
  }
  return line;
}

std::string to_utf8(std::string bytes, const std::string& encoding, const std::string& name) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    refuse("--encoding {} is unknown. `iconv -l` lists the names.", quote(encoding));
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  std::string text;
  text.reserve(bytes.size());
  std::string block(kBlockBytes, '\0');
  char* in = bytes.data();
  for (size_t in_left = bytes.size(); in_left > 0;) {
    char* out = block.data();
    size_t out_left = block.size();
    const bool stuck =
        iconv(opened, &in, &in_left, &out, &out_left) == static_cast<size_t>(-1) && errno != E2BIG;
    text.append(block, 0, block.size() - out_left);
    if (stuck) {
      refuse(
          "{}, line {}: byte 0x{:02X} is not {} text. If this is a text file, name its encoding "
          "with --encoding, such as windows-1252 or utf-16.",
          name, last_line_number(text), static_cast<unsigned char>(*in), printable(encoding));
    }
  }
  return text;
}

}  // namespace

TextFile read_text_file(const std::filesystem::path& path, const std::string& encoding) {
  TextFile file{.name = path == "-" ? "standard input" : printable(path.string(), 1000)};
  std::string bytes = read_bytes(path, file.name);
  for (const Signature& signature : kSignatures) {
    if (bytes.starts_with(signature.start)) refuse("{} {}", file.name, signature.advice);
  }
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
