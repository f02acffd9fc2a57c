#include "core/atomic_file.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>

#include "core/path_name.h"
#include "core/text.h"
#include "mscred/error.h"

namespace mscred {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& path, int code) {
  const std::string message = fmt::format(
      "cannot write {}: {}.", printable(path_name(path)),
      code == ENOENT ? "its folder does not exist" : std::generic_category().message(code));
  const bool path_at_fault = code == ENOENT || code == ENOTDIR || code == EISDIR ||
                             code == EACCES || code == ENAMETOOLONG || code == EROFS;
  if (path_at_fault) throw InputError(message);
  throw Error(message);
}

fs::file_status status_of(const fs::path& path) {
  std::error_code ignored;  // Opening the file reports it.
  return fs::status(path, ignored);
}

/// Whether `path` is where this descriptor leads, as /dev/stdout is when redirected to a log.
bool leads_to(int descriptor, const fs::path& path) {
  struct stat open{};
  struct stat named{};
  return fstat(descriptor, &open) == 0 && stat(path.c_str(), &named) == 0 &&
         open.st_dev == named.st_dev && open.st_ino == named.st_ino;
}

/// Sharing a standard stream's descriptor keeps the place in a log, and what the log holds.
std::FILE* open_directly(const fs::path& path) {
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    if (!leads_to(stream, path)) continue;
    const int shared = dup(stream);
    return shared < 0 ? nullptr : fdopen(shared, "wb");
  }
  return std::fopen(path.c_str(), "wb");
}

}  // namespace

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)) {
  const fs::file_status status = status_of(path_);
  if (fs::is_directory(status) || !path_.has_filename()) fail(path_, EISDIR);
  if (fs::is_other(status) || leads_to(STDOUT_FILENO, path_) || leads_to(STDERR_FILENO, path_)) {
    file_.reset(open_directly(path_));
    if (!file_) fail(path_, errno);
    return;
  }
  std::error_code error;
  target_ = fs::weakly_canonical(path_, error);
  if (error) fail(path_, error.value());
  // That leaves a link whose target does not exist yet.
  if (fs::is_symlink(target_, error)) target_ = target_.parent_path() / fs::read_symlink(target_);
  if (fs::exists(status) && access(target_.c_str(), W_OK) != 0) fail(path_, errno);
  temporary_ = target_.parent_path() / fmt::format(".mscred-{:08x}.tmp", std::random_device()());
  file_.reset(std::fopen(temporary_.c_str(), "wbx"));
  if (!file_) fail(path_, errno);
  if (fs::exists(status)) fs::permissions(temporary_, status.permissions(), error);
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) std::remove(temporary_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail(path_, errno);
}

void AtomicFile::flush() {
  if (std::fflush(file_.get()) != 0) fail(path_, errno);
  if (!temporary_.empty() && fsync(fileno(file_.get())) != 0) fail(path_, errno);
}

void AtomicFile::commit() {
  flush();
  if (temporary_.empty()) return;
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail(path_, errno);
  temporary_.clear();
}

void AtomicFile::probe(const fs::path& path) {
  // Opening and closing a pipe would end its reader.
  if (!fs::is_other(status_of(path))) const AtomicFile trial(path);
}

}  // namespace mscred
