#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/storage/damage.h"
#include "runtime/storage/group_writer.h"

namespace mscred::runtime {

/// The one SQLite file. Writers take turns, and readers wait for nobody. Once it is found damaged,
/// every read and write throws, and nothing more is written to it.
class Database {
 public:
  static constexpr const char* kFileName = "mscred.db";

  /// Creates the folder and the file if need be, and brings the schema up to date. Throws
  /// `InputError` for a file that is damaged, is no such database, or is from a newer program.
  explicit Database(const std::filesystem::path& folder);
  ~Database();
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  /// Both return what `work(Sql&)` does. A write is on the disk when it returns, and no reader sees
  /// it before. One that throws leaves nothing behind.
  template <class Work>
  auto write(const Work& work) {
    using Result = std::invoke_result_t<const Work&, Sql&>;
    if constexpr (std::is_void_v<Result>) {
      run_write([&](Sql& sql) { work(sql); });
    } else {
      Result result{};
      run_write([&](Sql& sql) { result = work(sql); });
      return result;
    }
  }

  template <class Work>
  auto read(const Work& work) {
    try {
      const std::shared_ptr<Sql> reader = borrow_reader();
      const OpenTransaction snapshot(*reader, "BEGIN");
      return work(*reader);
    } catch (const SQLite::Exception& error) {
      if (is_damage(error)) fail_for(error);
      throw;
    }
  }

  /// Copies the log into the file, and after a failure tries whether it can store again. One thread
  /// calls these two.
  void maintain();
  bool needs_maintenance() const;
  /// Why it cannot store; empty if it can.
  std::string failure() const;
  std::uintmax_t bytes() const;

 private:
  /// It is only held, and never committed.
  class OpenTransaction {
   public:
    OpenTransaction(Sql& sql, const char* begin) : sql_(sql) { sql.run(begin); }
    ~OpenTransaction() { sql_.try_script("ROLLBACK"); }
    OpenTransaction(const OpenTransaction&) = delete;
    OpenTransaction& operator=(const OpenTransaction&) = delete;

   private:
    Sql& sql_;
  };

  void run_write(const std::function<void(Sql&)>& work);
  std::shared_ptr<Sql> borrow_reader();
  void checkpoint();
  /// Throws if something else has harmed them. Only between groups of writes.
  void check_files();
  void throw_if_damaged() const;
  void note_failure(const SQLite::Exception& error);
  /// Notes the error that is being handled, and throws it on; damage is then named as such.
  [[noreturn]] void fail_for(const SQLite::Exception& error);

  std::filesystem::path file_;
  std::unique_ptr<Sql> connection_;  ///< the writer's
  GroupWriter writer_;
  std::atomic<int> unmaintained_writes_ = 0;
  std::chrono::steady_clock::time_point maintained_;
  const FileStates opened_;
  FileStates checked_;

  std::mutex lending_;
  std::vector<std::unique_ptr<Sql>> readers_;

  mutable std::mutex noting_;
  std::string failure_;
  bool damaged_ = false;
};

/// Also beside a running server. The copy is checked, and replaces a file of its name only once it
/// is whole.
void back_up(const std::filesystem::path& data, const std::filesystem::path& copy);

}  // namespace mscred::runtime
