#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "server/storage/sql.h"

namespace mscred::server {

/// The one SQLite file. Writers take turns, and readers wait for nobody.
class Database {
 public:
  /// Creates the folder and the file if need be, and brings the schema up to date. Throws
  /// `InputError` for a file that is no such database, or is from a newer program.
  explicit Database(const std::filesystem::path& folder);

  /// Both return what `work(Sql&)` does. A write that throws leaves nothing behind.
  template <class Work>
  auto write(const Work& work) {
    const std::scoped_lock lock(writing_);
    Transaction transaction(*writer_, "BEGIN IMMEDIATE");
    if constexpr (std::is_void_v<decltype(work(*writer_))>) {
      work(*writer_);
      transaction.commit();
    } else {
      auto result = work(*writer_);
      transaction.commit();
      return result;
    }
  }

  template <class Work>
  auto read(const Work& work) {
    const std::shared_ptr<Sql> reader = borrow_reader();
    const Transaction snapshot(*reader, "BEGIN");
    return work(*reader);
  }

  /// Gets the commits onto the disk. No request does that, so none waits for it.
  void checkpoint();
  std::uintmax_t bytes() const;

 private:
  class Transaction {
   public:
    Transaction(Sql& sql, const char* begin) : sql_(&sql) { sql.run(begin); }
    ~Transaction() {
      if (sql_ != nullptr) sql_->try_script("ROLLBACK");
    }
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;

    void commit() {
      sql_->run("COMMIT");
      sql_ = nullptr;
    }

   private:
    Sql* sql_;
  };

  std::shared_ptr<Sql> borrow_reader();

  std::filesystem::path file_;
  std::mutex writing_;
  std::unique_ptr<Sql> writer_;
  std::mutex lending_;
  std::vector<std::unique_ptr<Sql>> readers_;
};

}  // namespace mscred::server
