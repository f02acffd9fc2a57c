#pragma once

#include <array>

#include "runtime/storage/sql.h"

namespace mscred::runtime {

/// What an admin may set while the server runs.
struct Preferences {
  std::int64_t retention_days = 400;
  std::int64_t storage_megabytes = 20'000;  ///< for all sensor streams' readings and results
  std::int64_t silence_seconds = 300;       ///< 0 for never
  std::int64_t reminder_seconds = 86'400;   ///< likewise
  std::int64_t max_streams = 2000;
  std::int64_t max_series = 100'000;  ///< of all streams together, for sources to add to
  bool signup = false;                ///< Anyone may make a viewer's account.
  /// Of records and sent alerts, which are many. It is `retention_days` once that has been set.
  std::int64_t record_days = 30;

  struct Number {
    const char* name;
    std::int64_t Preferences::* value;
    std::int64_t least;
    std::int64_t most;
  };

  static constexpr std::array kNumbers{
      Number{"retention_days", &Preferences::retention_days, 1, 36'500},
      Number{"storage_megabytes", &Preferences::storage_megabytes, 1, 100'000'000},
      Number{"silence_seconds", &Preferences::silence_seconds, 0, 31'536'000},
      Number{"reminder_seconds", &Preferences::reminder_seconds, 0, 31'536'000},
      Number{"max_streams", &Preferences::max_streams, 0, 100'000},
      Number{"max_series", &Preferences::max_series, 0, 100'000'000}};

  static Preferences load(Sql& sql) {
    const auto stored = [&](const char* name) {
      return sql.integer("SELECT value FROM settings WHERE name = ?", name);
    };
    Preferences chosen;
    for (const Number& number : kNumbers)
      chosen.*number.value = stored(number.name).value_or(chosen.*number.value);
    chosen.signup = stored("signup").value_or(0) != 0;
    chosen.record_days = stored("retention_days").value_or(chosen.record_days);
    return chosen;
  }

  static void store(Sql& sql, const char* name, std::int64_t value) {
    sql.run("REPLACE INTO settings VALUES (?, ?)", name, value);
  }

  Json json() const {
    Json all{{"signup", signup}};
    for (const Number& number : kNumbers) all[number.name] = this->*number.value;
    return all;
  }
};

}  // namespace mscred::runtime
