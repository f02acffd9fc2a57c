#pragma once

#include <SQLiteCpp/SQLiteCpp.h>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "store/result_json.h"

namespace mscred::runtime {

/// Seconds since 1970, as the database keeps the wall clock.
std::int64_t seconds_now();
/// Such an instant as the API writes it.
std::string instant_text(std::int64_t seconds);

struct Blob {
  std::span<const std::byte> bytes;

  template <class Range>
  static Blob of(const Range& values) {
    return {std::as_bytes(std::span(values))};
  }
};

/// The result of a query, one row at a time.
class Cursor {
 public:
  explicit Cursor(SQLite::Statement& statement) : statement_(statement) {}
  ~Cursor() { statement_.tryReset(); }
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;

  bool next() { return statement_.executeStep(); }

  bool is_null(const char* column) const { return statement_.getColumn(column).isNull(); }
  std::int64_t integer(const char* column) const { return statement_.getColumn(column).getInt64(); }
  std::optional<std::int64_t> optional(const char* column) const {
    return is_null(column) ? std::nullopt : std::optional(integer(column));
  }
  double real(const char* column) const { return statement_.getColumn(column).getDouble(); }
  std::optional<std::int64_t> first_integer() const {
    const SQLite::Column column = statement_.getColumn(0);
    return column.isNull() ? std::nullopt : std::optional<std::int64_t>(column.getInt64());
  }
  /// Or a blob's bytes.
  std::string text(const char* column) const { return statement_.getColumn(column).getString(); }
  template <class T>
  std::vector<T> array(const char* column) const {
    const std::string bytes = text(column);
    std::vector<T> items(bytes.size() / sizeof(T));
    const auto target = std::as_writable_bytes(std::span(items));
    std::ranges::copy(Blob::of(bytes).bytes.first(target.size()), target.begin());
    return items;
  }

  /// The row, by its columns' names. Those named "x:flag" and "x:instant" become such an "x".
  Json object() const;

 private:
  SQLite::Statement& statement_;
};

/// At most `limit` items under `name`, and as "next" the last one's id, if there are more.
Json page_of(Cursor& rows, const char* name, size_t limit,
             const std::function<Json(const Cursor&)>& item_at);

/// A connection, for one thread at a time. Values are always bound, never spliced into the text.
class Sql {
 public:
  /// A longer log is cut to this when it starts again.
  static constexpr std::int64_t kKeptLogBytes = 16'000'000;

  explicit Sql(const std::filesystem::path& file);

  /// If it is the last to close, it copies the log into the file and deletes it. Until this call it
  /// leaves both as they are, as they may be damaged.
  void checkpoint_at_close();

  /// Only one cursor of the same text may be open.
  template <class... Values>
  Cursor query(const std::string& text, const Values&... values) {
    SQLite::Statement& statement = statements_.try_emplace(text, database_, text).first->second;
    [[maybe_unused]] int place = 0;
    (bind(statement, ++place, values), ...);
    return Cursor(statement);
  }

  /// Returns how many rows changed.
  template <class... Values>
  int run(const std::string& text, const Values&... values) {
    query(text, values...).next();
    return database_.getChanges();
  }

  /// Returns the new row's id.
  template <class... Values>
  std::int64_t insert(const std::string& text, const Values&... values) {
    run(text, values...);
    return database_.getLastInsertRowid();
  }

  /// The first row's first column, unless there is no row or that is null.
  template <class... Values>
  std::optional<std::int64_t> integer(const std::string& text, const Values&... values) {
    Cursor row = query(text, values...);
    return row.next() ? row.first_integer() : std::nullopt;
  }

  /// The first row as `Cursor::object` gives it, or null.
  template <class... Values>
  Json object(const std::string& text, const Values&... values) {
    Cursor row = query(text, values...);
    return row.next() ? row.object() : Json();
  }

  /// All rows, likewise.
  template <class... Values>
  Json objects(const std::string& text, const Values&... values) {
    Json rows = Json::array();
    for (Cursor row = query(text, values...); row.next();) rows.push_back(row.object());
    return rows;
  }

  void run_script(const std::string& text) { database_.exec(text); }
  bool try_script(const char* text) noexcept { return database_.tryExec(text) == SQLite::OK; }

 private:
  template <class Value>
  static void bind(SQLite::Statement& statement, int place, const Value& value) {
    if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
      statement.bind(place, static_cast<std::int64_t>(value));
    } else if constexpr (std::is_floating_point_v<Value>) {
      statement.bind(place, static_cast<double>(value));
    } else if constexpr (std::is_same_v<Value, Blob>) {
      // A null pointer would bind null.
      const void* bytes = value.bytes.empty() ? static_cast<const void*>("") : value.bytes.data();
      statement.bind(place, bytes, static_cast<int>(value.bytes.size()));
    } else {
      statement.bind(place, std::string(value));
    }
  }

  template <class Value>
  static void bind(SQLite::Statement& statement, int place, const std::optional<Value>& value) {
    if (value) return bind(statement, place, *value);
    statement.bind(place);
  }

  SQLite::Database database_;
  std::map<std::string, SQLite::Statement> statements_;
};

}  // namespace mscred::runtime
