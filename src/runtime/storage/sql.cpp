#include "runtime/storage/sql.h"

#include <fmt/format.h>
#include <sqlite3.h>

namespace mscred::runtime {

std::int64_t seconds_now() {
  return ticks_now() / kTicksPerUnit;
}

std::string instant_text(std::int64_t seconds) {
  return time_text(seconds * kTicksPerUnit, TimeKind::utc);
}

Json Cursor::object() const {
  Json fields = Json::object();
  for (int place = 0; place < statement_.getColumnCount(); ++place) {
    const SQLite::Column column = statement_.getColumn(place);
    const std::string name = column.getName();
    Json& field = fields[name.substr(0, name.find(':'))];
    if (column.isNull()) continue;
    if (name.ends_with(":flag")) {
      field = column.getInt64() != 0;
    } else if (name.ends_with(":instant")) {
      field = instant_text(column.getInt64());
    } else if (column.isInteger()) {
      field = column.getInt64();
    } else if (column.isFloat()) {
      field = column.getDouble();
    } else {
      field = column.getString();
    }
  }
  return fields;
}

Json page_of(Cursor& rows, const char* name, size_t limit,
             const std::function<Json(const Cursor&)>& item_at) {
  Json items = Json::array();
  while (items.size() < limit && rows.next()) items.push_back(item_at(rows));
  const Json next = items.size() == limit && rows.next() ? items.back().at("id") : Json();
  return {{name, std::move(items)}, {"next", next}};
}

Sql::Sql(const std::filesystem::path& file)
    : database_(file.string(), SQLite::OPEN_READWRITE, /*aBusyTimeoutMs=*/10'000) {
  sqlite3_db_config(database_.getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  // A commit is synced before it returns. `Database` makes the checkpoints, under the write lock.
  run_script(fmt::format(
      "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 0; "
      "PRAGMA journal_size_limit = {}",
      kKeptLogBytes));
}

void Sql::checkpoint_at_close() {
  sqlite3_db_config(database_.getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
}

}  // namespace mscred::runtime
