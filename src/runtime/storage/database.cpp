#include "runtime/storage/database.h"

#include <sqlite3.h>

#include "core/text.h"
#include "data/refuse.h"
#include "runtime/log.h"
#include "runtime/storage/draft_file.h"
#include "runtime/storage/schema.h"

namespace mscred::runtime {
namespace {

// A disk that takes this much takes a batch of some hundred rows.
constexpr std::int64_t kTrialWriteBytes = 256'000;

void upgrade_schema(Sql& sql, const std::filesystem::path& file) {
  sql.run("BEGIN IMMEDIATE");
  migrate(sql, schema_steps(), printable(file.string()));
  sql.run("COMMIT");
  sql.run_script("PRAGMA journal_mode = WAL");
}

/// The file is never seen empty, so an empty one is a damaged one.
void create_database(const std::filesystem::path& file) {
  std::error_code error;
  create_directories(file.parent_path(), error);
  if (error) refuse("cannot create {}: {}.", printable(file.string()), error.message());
  DraftFile draft(file);
  {
    Sql sql(draft.path());
    sql.checkpoint_at_close();
    upgrade_schema(sql, file);
  }
  draft.become_target_if_absent();
}

std::unique_ptr<Sql> open_writer(const std::filesystem::path& file) {
  try {
    if (is_absent(file)) create_database(file);
    check_before_opening(file);
    auto sql = std::make_unique<Sql>(file);
    check_pages_in_brief(*sql);
    upgrade_schema(*sql, file);
    // Savepoints must not need a temporary folder. The read makes the log, if the mode is new.
    sql->run_script("PRAGMA temp_store = MEMORY; SELECT count(*) FROM settings");
    return sql;
  } catch (const SQLite::Exception& error) {
    refuse_database(file, error);
  }
}

/// As opposed to a fault of one statement.
bool is_storage_failure(const SQLite::Exception& error) {
  constexpr std::array kCodes{SQLITE_FULL, SQLITE_IOERR, SQLITE_READONLY, SQLITE_CANTOPEN,
                              SQLITE_BUSY};
  return is_listed(kCodes, error.getErrorCode());
}

}  // namespace

Database::Database(const std::filesystem::path& folder)
    : file_(folder / kFileName),
      connection_(open_writer(file_)),
      writer_(*connection_, [this] { check_files(); }),
      opened_(FileStates::of(file_)),
      checked_(opened_) {}

Database::~Database() {
  readers_.clear();
  log_failure_of("closing the database", [this] {
    check_files();
    connection_->checkpoint_at_close();
  });
}

void Database::run_write(const std::function<void(Sql&)>& work) {
  try {
    writer_.write(work);
    ++unmaintained_writes_;
  } catch (const SQLite::Exception& error) {
    fail_for(error);
  }
}

std::shared_ptr<Sql> Database::borrow_reader() {
  throw_if_damaged();
  const std::scoped_lock lock(lending_);
  if (readers_.empty()) {
    // A new connection would delete the log of an empty file, and start one in place of a lost log.
    const FileStates now = FileStates::of(file_);
    now.check_main_since(opened_);
    if (now.lost_log_since(opened_)) throw SQLite::Exception("its log is gone", SQLITE_CANTOPEN);
    readers_.push_back(std::make_unique<Sql>(file_));
  }
  Sql* const reader = readers_.back().release();
  readers_.pop_back();
  return {reader, [this](Sql* returned) {
            const std::scoped_lock again(lending_);
            readers_.emplace_back(returned);
          }};
}

void Database::check_files() {
  throw_if_damaged();
  const FileStates now = FileStates::of(file_);
  now.check_main_since(opened_);
  if (now.lost_log_since(opened_)) {
    // The connection still has the log open, and it may hold acknowledged rows.
    connection_->try_script("PRAGMA wal_checkpoint(PASSIVE)");
    throw_damage("its -wal or -shm file was deleted");
  }
  if (now.changed_since(checked_)) {
    // Another program's checkpoint is no harm. A new connection has no pages in its cache.
    Sql fresh(file_);
    check_pages_in_brief(fresh);
  }
  checked_ = now;
}

void Database::checkpoint() {
  writer_.between_groups([this] {
    check_files();
    // Before 3.51.3, SQLite loses pages if a commit restarts the log while a checkpoint begins
    // (its "WAL-reset bug"). The file's own write lock keeps out other processes' commits too.
    const OpenTransaction write_lock(*connection_, "BEGIN IMMEDIATE");
    const std::shared_ptr<Sql> copier = borrow_reader();
    try {
      copier->run("PRAGMA wal_checkpoint(PASSIVE)");
    } catch (const SQLite::Exception&) {
      checked_.main = FileStates::of(file_).main;
      throw;
    }
    checked_.main = FileStates::of(file_).main;
  });
}

bool Database::needs_maintenance() const {
  // Writes wait for a checkpoint, so it must have little to copy.
  constexpr int kMostWrites = 24;
  return unmaintained_writes_ >= kMostWrites ||
         std::chrono::steady_clock::now() - maintained_ >= std::chrono::seconds(1);
}

void Database::maintain() {
  unmaintained_writes_ = 0;
  maintained_ = std::chrono::steady_clock::now();
  try {
    checkpoint();
    if (failure().empty()) return;
    // A server that is not ready gets no rows to find that out with.
    writer_.write([](Sql& sql) {
      sql.run("REPLACE INTO settings VALUES ('trial', randomblob(?))", kTrialWriteBytes);
    });
    writer_.write([](Sql& sql) { sql.run("DELETE FROM settings WHERE name = 'trial'"); });
    checkpoint();
  } catch (const SQLite::Exception& error) {
    fail_for(error);
  }
  const std::scoped_lock lock(noting_);
  if (damaged_) return;
  failure_.clear();
  log_line("the database can store again.");
}

void Database::note_failure(const SQLite::Exception& error) {
  const std::scoped_lock lock(noting_);
  if (damaged_) return;
  if (is_damage(error)) {
    damaged_ = true;
    failure_ = fmt::format("{} is damaged: {}", kFileName, error.what());
    log_line("{}. Nothing more is read from it or written to it until a restart.", failure_);
  } else if (is_storage_failure(error) && failure_.empty()) {
    failure_ = fmt::format("{} cannot be written: {}", kFileName, error.what());
    log_line("{}. The server is not ready until it can.", failure_);
  }
}

void Database::fail_for(const SQLite::Exception& error) {
  note_failure(error);
  throw_if_damaged();
  throw;
}

void Database::throw_if_damaged() const {
  const std::scoped_lock lock(noting_);
  if (damaged_) throw_damage(failure_);
}

std::string Database::failure() const {
  const std::scoped_lock lock(noting_);
  return failure_;
}

std::uintmax_t Database::bytes() const {
  const FileStates now = FileStates::of(file_);
  return static_cast<std::uintmax_t>(now.main.bytes + now.log.bytes);
}

}  // namespace mscred::runtime
