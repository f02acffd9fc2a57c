#include "server/storage/database.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/text.h"
#include "data/refuse.h"
#include "server/storage/schema.h"

namespace mscred::server {
namespace {

/// It holds the webhooks' URLs, so it is for its owner alone. SQLite's other files follow it.
void create_privately(const std::filesystem::path& file) {
  std::error_code error;
  create_directories(file.parent_path(), error);
  if (!error && !exists(file, error)) {
    const int descriptor = open(file.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0) error.assign(errno, std::generic_category());
    if (descriptor >= 0) close(descriptor);
  }
  if (error) refuse("cannot create {}: {}.", printable(file.string()), error.message());
}

}  // namespace

Database::Database(const std::filesystem::path& folder) : file_(folder / "mscred.db") {
  create_privately(file_);
  try {
    writer_ = std::make_unique<Sql>(file_);
    write([&](Sql& sql) { migrate(sql, schema_steps(), printable(file_.string())); });
    writer_->run_script("PRAGMA journal_mode = WAL");
  } catch (const SQLite::Exception& error) {
    refuse("cannot open {}: {}.", printable(file_.string()), error.what());
  }
}

std::shared_ptr<Sql> Database::borrow_reader() {
  const std::scoped_lock lock(lending_);
  if (readers_.empty()) readers_.push_back(std::make_unique<Sql>(file_));
  Sql* const reader = readers_.back().release();
  readers_.pop_back();
  return {reader, [this](Sql* returned) {
            const std::scoped_lock again(lending_);
            readers_.emplace_back(returned);
          }};
}

void Database::checkpoint() {
  constexpr std::int64_t kLongLogPages = 8000;
  const std::string passive = "PRAGMA wal_checkpoint(PASSIVE)";
  const std::shared_ptr<Sql> sql = borrow_reader();
  if (sql->object(passive).value("log", std::int64_t{0}) < kLongLogPages) return;
  // The log starts again only once all of it is copied, which steady writing would never allow.
  // A second pass leaves next to nothing for the one that writers wait for.
  sql->run(passive);
  const std::scoped_lock lock(writing_);
  sql->run(passive);
}

std::uintmax_t Database::bytes() const {
  std::uintmax_t total = 0;
  for (const char* ending : {"", "-wal"}) {
    std::error_code absent;
    const std::uintmax_t size = std::filesystem::file_size(file_.string() + ending, absent);
    total += absent ? 0 : size;
  }
  return total;
}

}  // namespace mscred::server
