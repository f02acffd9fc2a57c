#pragma once

#include <map>

#include "formats/format.h"
#include "mscred/error.h"

namespace mscred {

/// The same data may be taken in smaller pieces.
struct TooLarge : InputError {
  using InputError::InputError;
};

/// Counts all that comes out of one file, and throws when it is too much.
class UnpackLimit {
 public:
  UnpackLimit(const RawFile& file, std::size_t most_bytes)
      : name_(file.name), packed_(file.bytes.size()), most_bytes_(most_bytes) {}

  void add(std::size_t bytes);
  /// For a file that is unpacked while it is read; 0 if that is unknown.
  void set_packed(std::size_t bytes) { packed_ = bytes; }

 private:
  std::string name_;
  std::size_t packed_;
  std::size_t most_bytes_;
  std::size_t unpacked_ = 0;
};

/// Reads a whole file or pipe, or standard input for "-", and unpacks gzip, zstd and xz. A large
/// file's start is shown to `check_start`.
RawFile read_raw_file(const std::filesystem::path& path, std::size_t most_bytes,
                      const std::function<void(const RawFile&)>& check_start);

/// Leaves a file that is not compressed as it is.
void decompress(RawFile& file, UnpackLimit& limit);

bool is_zip(std::string_view bytes);

/// Those of its files, with their folders.
std::vector<std::string> zip_names(const RawFile& zip);

/// The files whose names are wanted.
std::map<std::string, std::string> unzip(const RawFile& zip,
                                         const std::function<bool(const std::string&)>& wanted,
                                         UnpackLimit& limit);

}  // namespace mscred
