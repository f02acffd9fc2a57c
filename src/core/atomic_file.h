#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

namespace mscred {

/// An output that appears whole or not at all: until `commit`, the path keeps what it had.
/// Devices, pipes and the standard streams cannot be replaced, so they are written directly.
class AtomicFile {
 public:
  /// Throws `InputError` if the path is at fault, and `Error` otherwise, as do the methods.
  explicit AtomicFile(std::filesystem::path path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void write(std::string_view bytes);
  /// Gets everything onto the disk. With several outputs, flush all before committing any.
  void flush();
  void commit();

  /// Fails now if `path` could not be written after the work is done. Leaves nothing behind.
  static void probe(const std::filesystem::path& path);

 private:
  std::filesystem::path path_;       ///< as the user gave it
  std::filesystem::path target_;     ///< with links followed
  std::filesystem::path temporary_;  ///< empty when writing directly, and after `commit`
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

inline void write_whole_file(const std::filesystem::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace mscred
