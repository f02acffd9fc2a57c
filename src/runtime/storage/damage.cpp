#include "runtime/storage/damage.h"

#include <sqlite3.h>
#include <sys/stat.h>

#include <array>
#include <fstream>

#include "core/text.h"
#include "data/refuse.h"

namespace mscred::runtime {
namespace {

// SQLite checks some tens of megabytes a second.
constexpr std::int64_t kMostBrieflyCheckedBytes = 256'000'000;

FileStates::State state_of_file(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return {};
  return {status.st_ino, status.st_size, {status.st_mtim.tv_sec, status.st_mtim.tv_nsec}};
}

void check_integrity(Sql& sql, const std::string& one_fault_or_table) {
  const Json found = sql.object(fmt::format("PRAGMA integrity_check({})", one_fault_or_table));
  const std::string report = found.at("integrity_check");
  // A report starts with a line that names the database.
  if (report != "ok") throw_damage(printable(report.substr(report.rfind('\n') + 1)));
}

}  // namespace

void throw_damage(const std::string& fault) {
  throw SQLite::Exception(fault, SQLITE_CORRUPT);
}

bool is_damage(const SQLite::Exception& error) {
  return error.getErrorCode() == SQLITE_CORRUPT || error.getErrorCode() == SQLITE_NOTADB ||
         error.getExtendedErrorCode() == SQLITE_IOERR_SHORT_READ;
}

void refuse_database(const std::filesystem::path& file, const SQLite::Exception& error) {
  if (!is_damage(error)) refuse("cannot open {}: {}.", printable(file.string()), error.what());
  refuse(
      "{} is damaged: {}. It was left as it is. Move all {}* files away, and put a backup in its "
      "place or start afresh.",
      printable(file.string()), error.what(), file.filename().string());
}

bool is_absent(const std::filesystem::path& file) {
  const FileStates states = FileStates::of(file);
  return states.main.inode == 0 && states.log.bytes == 0;
}

bool starts_as_database(const std::filesystem::path& file) {
  std::array<char, 16> start{};
  std::ifstream(file, std::ios::binary).read(start.data(), start.size() - 1);
  return std::string_view(start.data()) == "SQLite format 3";
}

void check_before_opening(const std::filesystem::path& file) {
  constexpr size_t kPageSizeAt = 16;
  constexpr size_t kJournalModeAt = 18;
  constexpr char kWalMode = 2;
  const FileStates states = FileStates::of(file);
  const bool has_log = states.log.bytes > 0;
  if (states.main.inode == 0) throw_damage("the file is missing, and only its log is left");
  if (states.main.bytes == 0) throw_damage("the file is empty");
  std::array<char, 100> header{};
  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw SQLite::Exception(std::generic_category().message(errno), SQLITE_CANTOPEN);
  stream.read(header.data(), header.size());
  if (!stream || !starts_as_database(file))
    throw_damage("the file does not start as a database does");
  if (has_log && header[kJournalModeAt] != kWalMode)
    throw_damage("the log beside it is left from another database");
  const int page_bytes = std::max(512, 256 * static_cast<unsigned char>(header[kPageSizeAt]));
  if (!has_log && states.main.bytes % page_bytes != 0) throw_damage("the file is cut short");
}

void check_all_pages(Sql& sql) {
  if (sql.integer("SELECT count(*) FROM sqlite_schema") == 0)
    throw_damage("the file has no tables");
  check_integrity(sql, "1");
}

void check_pages_in_brief(Sql& sql) {
  const auto bytes =
      sql.integer("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size");
  if (bytes.value_or(0) <= kMostBrieflyCheckedBytes) return check_all_pages(sql);
  const Json tables =
      sql.objects(R"(SELECT quote(name) AS name FROM sqlite_schema WHERE type = 'table'
                                   AND name NOT IN ('rows', 'chunks', 'checkpoints', 'model_files', 'activity', 'talks', 'batch_keys'))");
  for (const Json& table : tables) check_integrity(sql, table.at("name"));
}

FileStates FileStates::of(const std::filesystem::path& file) {
  // The log first: another process that is making the database makes them in the other order.
  const State log = state_of_file(file.string() + "-wal");
  return {state_of_file(file.string()), log, state_of_file(file.string() + "-shm")};
}

void FileStates::check_main_since(const FileStates& earlier) const {
  if (main.inode != earlier.main.inode) throw_damage("the file was deleted or replaced");
  if (main.bytes == 0) throw_damage("the file was emptied");
}

bool FileStates::lost_log_since(const FileStates& earlier) const {
  return log.inode != earlier.log.inode || index.inode != earlier.index.inode;
}

bool FileStates::changed_since(const FileStates& earlier) const {
  return main != earlier.main || log.bytes < std::min(earlier.log.bytes, Sql::kKeptLogBytes);
}

}  // namespace mscred::runtime
