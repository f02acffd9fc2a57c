#pragma once

// A record is stored as a row, with its novelty as the score and a few more columns.

#include "runtime/records/judged_record.h"
#include "runtime/storage/row_store.h"

namespace mscred::runtime {

void store_records(Sql& sql, std::int64_t stream, std::span<const JudgedRecord> records,
                   const ClassifierModel& classifier);

/// Empty if there is none.
std::string load_window_state(Sql& sql, std::int64_t stream);
void store_window_state(Sql& sql, std::int64_t stream, const std::string& state);

/// As the feed shows it.
Json charted_record(const JudgedRecord& record, const ClassifierModel& classifier);
/// What the feed adds to a stored row's result: nothing, unless the row is a record.
Json record_fields_at(const Cursor& row);

struct TalkQuery {
  std::optional<std::string> stream;
  std::optional<std::string> source;
  std::int64_t hours = 0;
};

/// The busiest links between addresses, and how each of those addresses stands.
Json hosts_json(Sql& sql, const TalkQuery& query);
/// The columns source, records and flagged.
Cursor talks_by_source(Sql& sql, const TalkQuery& query);

}  // namespace mscred::runtime
