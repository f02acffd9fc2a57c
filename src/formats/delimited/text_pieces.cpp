#include "formats/delimited/text_pieces.h"

#include <algorithm>

#include "core/path_name.h"
#include "core/refuse.h"
#include "core/text.h"
#include "formats/delimited/delimited_format.h"

namespace mscred {
namespace {

// A shorter file is read whole, which is quicker.
constexpr size_t kFewestPieces = 4;
// A piece repeats this share of the one before, and at least some lines.
constexpr size_t kRepeatedShare = 64;
constexpr size_t kFewestRepeatedLines = 4;

size_t count_lines(std::string_view text) {
  size_t lines = 0;
  for (size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n', end + 1))
    ++lines;
  return lines;
}

}  // namespace

TextPieces::TextPieces(const std::filesystem::path& path, FormatOptions options, size_t size,
                       size_t piece_bytes)
    : path_(path),
      options_(std::move(options)),
      name_(printable(path_name(path), 1000)),
      file_(path, std::ios::binary),
      size_(size),
      piece_bytes_(piece_bytes) {}

std::optional<TextPieces> TextPieces::open(const std::filesystem::path& path,
                                           const FormatOptions& options, size_t piece_bytes) {
  std::error_code unknown;
  if (path == "-" || !is_regular_file(path, unknown)) return std::nullopt;
  const size_t size = file_size(path, unknown);
  if (unknown || size < kFewestPieces * piece_bytes) return std::nullopt;
  TextPieces pieces(path, options, size, piece_bytes);
  RawFile start{pieces.name_, std::string(piece_bytes, '\0')};
  pieces.file_.read(start.bytes.data(), std::ssize(start.bytes));
  // Packed files have such bytes, and so has text whose line ends are wider than one.
  if (start.bytes.find('\0') != std::string::npos ||
      dynamic_cast<const DelimitedFormat*>(format_of(start)) == nullptr)
    return std::nullopt;
  return pieces;
}

void TextPieces::rewind() {
  header_.clear();
  file_.clear();
  file_.seekg(0);
  std::string line;
  for (size_t count = 0; count < header_lines_ && std::getline(file_, line); ++count)
    header_ += line + '\n';
  start_ = header_.size();
  skipped_lines_ = repeated_lines_ = 0;
}

std::optional<TextPieces::Piece> TextPieces::next() {
  if (start_ >= size_) return std::nullopt;
  // A short last piece would show too little of how the file is written.
  const bool is_last = size_ - start_ < piece_bytes_ + piece_bytes_ / 2;
  const size_t wanted = is_last ? size_ - start_ : piece_bytes_;
  RawFile file{name_, header_, path_};
  std::string& bytes = file.bytes;
  bytes.resize(header_.size() + wanted);
  file_.seekg(static_cast<std::streamoff>(start_));
  if (!file_.read(&bytes[header_.size()], static_cast<std::streamsize>(wanted)))
    refuse("{} has become shorter, or cannot be read any more.", name_);
  if (!is_last) bytes.resize(std::max(header_.size(), bytes.rfind('\n') + 1));
  const auto own = std::string_view(bytes).substr(header_.size());
  const size_t lines = count_lines(own);
  const Place place{skipped_lines_, repeated_lines_,
                    header_lines_ + skipped_lines_ + lines + (own.ends_with('\n') ? 0 : 1)};
  if (is_last) {
    start_ = size_;
  } else {
    advance(own, lines);
  }
  return Piece{[file = std::move(file), options = options_]() mutable {
                 return read_document(std::move(file), options);
               },
               place};
}

void TextPieces::advance(std::string_view own, size_t lines) {
  if (lines < 2 * kFewestRepeatedLines) refuse("{} has lines too long for its pieces.", name_);
  size_t cut = own.size();
  for (repeated_lines_ = 0;
       repeated_lines_ < kFewestRepeatedLines || own.size() - cut < piece_bytes_ / kRepeatedShare;
       ++repeated_lines_) {
    cut = cut < 2 ? 0 : own.rfind('\n', cut - 2) + 1;
    if (cut == 0) refuse("{} has lines too long for its pieces.", name_);
  }
  start_ += cut;
  skipped_lines_ += lines - repeated_lines_;
}

}  // namespace mscred
