#include "formats/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <optional>
#include <system_error>

#include "core/large_buffer.h"
#include "core/path_name.h"
#include "core/refuse.h"
#include "core/text.h"
#include "formats/input_files.h"

namespace mscred {
namespace {

// Measurements pack ten- or twentyfold. A small file may pack as well as it likes.
constexpr size_t kMaxPacking = 200;
constexpr size_t kSmallBytes = size_t{256} << 20U;
constexpr size_t kUnpackBlockBytes = size_t{1} << 16U;
constexpr size_t kStartBytes = size_t{32} << 20U;

/// Reads a zip archive, or else one compressed stream, from memory.
class Archive {
 public:
  /// `file` must outlive it.
  Archive(const RawFile& file, std::string_view kind) : file_(file), kind_(kind) {
    if (!archive_) throw std::bad_alloc();
    if (is_zip(file.bytes)) {
      archive_read_support_format_zip_seekable(archive_.get());
    } else {
      archive_read_support_filter_gzip(archive_.get());
      archive_read_support_filter_xz(archive_.get());
      archive_read_support_filter_zstd(archive_.get());
      archive_read_support_format_raw(archive_.get());
    }
    if (archive_read_open_memory(archive_.get(), file.bytes.data(), file.bytes.size()) < ARCHIVE_OK)
      fail();
  }

  /// Goes to the next file, and returns its name.
  std::optional<std::string> next() {
    // libarchive gives names in the thread's locale, and drops those that do not fit it.
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    for (archive_entry* entry = nullptr;;) {
      const locale_t before = uselocale(utf8);
      const int status = archive_read_next_header(archive_.get(), &entry);
      const bool found = status == ARCHIVE_OK || status == ARCHIVE_WARN;
      const char* const name = found ? archive_entry_pathname(entry) : nullptr;
      uselocale(before);
      if (status == ARCHIVE_EOF) return std::nullopt;
      if (name == nullptr) fail();
      if (++entries_ > kMaxFolderEntries)
        refuse("{} holds more than the limit of {}.", file_.name,
               counted(kMaxFolderEntries, "file"));
      encrypted_ = archive_entry_is_encrypted(entry) != 0;
      if (archive_entry_filetype(entry) == AE_IFREG) return name;
    }
  }

  std::string read(UnpackLimit& limit) {
    if (encrypted_) refuse("{} is locked with a password. Unpack it first.", file_.name);
    std::string bytes;
    std::string block(kUnpackBlockBytes, '\0');
    for (;;) {
      const la_ssize_t count = archive_read_data(archive_.get(), block.data(), block.size());
      if (count < 0) fail();
      if (count == 0) return bytes;
      limit.add(static_cast<size_t>(count));
      bytes.append(block, 0, static_cast<size_t>(count));
    }
  }

  [[noreturn]] void fail() const {
    const char* const cause = archive_error_string(archive_.get());
    refuse("{} is {} that is cut short or damaged ({}). Pack or copy it again.", file_.name, kind_,
           printable(cause == nullptr ? "no cause is known" : cause));
  }

 private:
  const RawFile& file_;
  std::string_view kind_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
  size_t entries_ = 0;
  bool encrypted_ = false;
};

constexpr std::string_view kZipKind = "an Excel workbook or a zip archive";

/// Empty if there is none.
std::string_view compression_of(std::string_view bytes) {
  if (bytes.starts_with("\x1F\x8B")) return "gzip";
  // pzstd starts with a frame that is to be skipped.
  if (bytes.starts_with("\x28\xB5\x2F\xFD") || bytes.starts_with("\x50\x2A\x4D\x18")) return "zstd";
  return bytes.starts_with("\xFD\x37zXZ") ? "xz" : "";
}

}  // namespace

void UnpackLimit::add(size_t bytes) {
  unpacked_ += bytes;
  if (unpacked_ > most_bytes_) {
    const bool large = most_bytes_ >> 30U > 0;
    throw TooLarge(fmt::format("{} holds more than the limit of {} {}. Split it up.", name_,
                               most_bytes_ >> (large ? 30U : 20U), large ? "GiB" : "MiB"));
  }
  if (unpacked_ <= kSmallBytes || packed_ == 0 || unpacked_ / kMaxPacking <= packed_) return;
  refuse(
      "{} unpacks to over {} times its size, which is the limit. If that is right, unpack it "
      "first.",
      name_, kMaxPacking);
}

RawFile read_raw_file(const std::filesystem::path& path, size_t most_bytes,
                      const std::function<void(const RawFile&)>& check_start) {
  RawFile raw{.name = path == "-" ? "standard input" : printable(path_name(path), 1000),
              .path = path};
  const std::string& name = raw.name;
  // zlib passes on as it is whatever is not gzip. Unlike libarchive, it checks gzip's checksum.
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(
      path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb"), gzclose);
  if (!file && errno == ENOENT) refuse("{} does not exist.", name);
  if (!file) refuse("{} cannot be opened: {}.", name, std::generic_category().message(errno));

  std::error_code unknown;
  if (const size_t size = file_size(path, unknown); !unknown) {
    UnpackLimit(raw, most_bytes).add(size);
    reserve_large(raw.bytes, size);
  }
  UnpackLimit limit(raw, most_bytes);
  std::string block(kUnpackBlockBytes, '\0');
  for (int count = 0; (count = gzread(file.get(), block.data(), kUnpackBlockBytes)) > 0;) {
    // zlib cannot tell how much of a pipe it has read, so only the limit on size holds there.
    limit.set_packed(static_cast<size_t>(std::max<z_off_t>(gzoffset(file.get()), 0)));
    limit.add(static_cast<size_t>(count));
    const bool in_start = raw.bytes.size() < kStartBytes;
    raw.bytes.append(block, 0, static_cast<size_t>(count));
    if (in_start && raw.bytes.size() >= kStartBytes) check_start(raw);
  }
  int fault = Z_OK;
  gzerror(file.get(), &fault);
  if (fault == Z_ERRNO)
    refuse("{} cannot be read: {}.", name, std::generic_category().message(errno));
  if (fault != Z_OK)
    refuse("{} is gzip that is cut short or damaged. Pack or copy it again.", name);
  limit = UnpackLimit(raw, most_bytes);
  decompress(raw, limit);
  return raw;
}

void decompress(RawFile& file, UnpackLimit& limit) {
  const std::string_view kind = compression_of(file.bytes);
  if (kind.empty()) return;
  std::string bytes;
  {
    Archive stream(file, kind);
    if (!stream.next()) stream.fail();
    bytes = stream.read(limit);
  }
  file.bytes = std::move(bytes);
}

bool is_zip(std::string_view bytes) {
  return bytes.starts_with("PK\x03\x04");
}

std::vector<std::string> zip_names(const RawFile& zip) {
  Archive archive(zip, kZipKind);
  std::vector<std::string> names;
  while (auto name = archive.next()) names.push_back(std::move(*name));
  return names;
}

std::map<std::string, std::string> unzip(const RawFile& zip,
                                         const std::function<bool(const std::string&)>& wanted,
                                         UnpackLimit& limit) {
  Archive archive(zip, kZipKind);
  std::map<std::string, std::string> files;
  while (const auto name = archive.next()) {
    if (wanted(*name) && !files.try_emplace(*name, archive.read(limit)).second)
      refuse("{} holds two files named {}. Pack it again.", zip.name, quote(*name));
  }
  return files;
}

}  // namespace mscred
