#pragma once

#include <stop_token>

#include "runtime/storage/database.h"
#include "runtime/storage/preferences.h"
#include "runtime/storage/row_store.h"

namespace mscred::runtime {

/// All that goes by its arrival: records, alerts, keys and sums. It takes transactions too short to
/// hold up a request.
void delete_old_records(Database& database, const Preferences& preferences,
                        const std::stop_token& stop);

/// Of the whole database, without its free pages.
std::int64_t used_bytes(Sql& sql);
/// Roughly, of a sensor stream's readings and results.
std::int64_t history_bytes(Sql& sql, std::int64_t stream, TimeSpan span = {});

}  // namespace mscred::runtime
