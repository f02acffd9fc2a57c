#include <iconv.h>

#include <cerrno>
#include <cstdint>
#include <memory>
#include <string_view>

#include "core/large_buffer.h"
#include "core/needs_option.h"
#include "core/refuse.h"
#include "core/text.h"
#include "formats/document.h"

namespace mscred {
namespace {

constexpr size_t kBlockBytes = size_t{1} << 16U;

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
    refuse("`encoding` {} is unknown. `iconv -l` lists the names.", quote(encoding));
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
      throw NeedsOption(
          fmt::format("{}, line {}: byte 0x{:02X} is not {} text.", name, last_line_number(text),
                      static_cast<unsigned char>(*in), printable(encoding)),
          "If this is a text file, name its encoding with `encoding`, such as windows-1252 or "
          "utf-16.",
          "Save it as UTF-8.");
    }
  }
  return only_check ? std::move(bytes) : std::move(text);
}

}  // namespace

size_t last_line_number(std::string_view text) {
  size_t line = 1;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\n' || (text[i] == '\r' && !text.substr(i).starts_with("\r\n"))) ++line;
  }
  return line;
}

Document decode_text(std::string name, std::string bytes, const std::string& encoding) {
  Document file{.name = std::move(name)};
  file.text = to_utf8(std::move(bytes), encoding.empty() ? "UTF-8" : encoding, file.name);
  if (const size_t zero = file.text.find('\0'); zero != std::string::npos) {
    throw NeedsOption(
        fmt::format("{}, line {}, has a zero byte, so the file is binary or damaged.", file.name,
                    last_line_number(std::string_view(file.text).substr(0, zero))),
        "If it is UTF-16 text, add `encoding` utf-16le.",
        "If it is UTF-16 text, save it as UTF-8.");
  }
  constexpr std::string_view kByteOrderMark = "\uFEFF";
  if (file.text.starts_with(kByteOrderMark)) file.text.erase(0, kByteOrderMark.size());
  return file;
}

}  // namespace mscred
