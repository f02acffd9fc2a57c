#include "runtime/storage/feed.h"

#include "core/text.h"
#include "runtime/storage/record_store.h"

namespace mscred::runtime {
namespace {

bool only_alarms(const FeedFilter& filter) {
  return filter.alarms || filter.cause || filter.verdict.value_or(0) > 0;
}

/// In the order of an index, so that nothing is sorted.
Cursor feed_candidates(Sql& sql, const FeedFilter& filter) {
  const std::string select =
      R"(SELECT rows.id, time, score, alarm, status, causes, verdict, class, confidence, source,
             destination, name, time_kind FROM rows CROSS JOIN streams ON streams.id = stream WHERE )";
  if (!filter.stream)
    return sql.query(select + (only_alarms(filter) ? "alarm = 1 AND " : "") +
                         "rows.id < ? ORDER BY rows.id DESC",
                     filter.before);
  const auto id = sql.integer("SELECT id FROM streams WHERE name = ?", filter.stream);
  const auto kind = static_cast<TimeKind>(
      sql.integer("SELECT time_kind FROM streams WHERE id = ?", id).value_or(0));
  const std::int64_t to = ticks_of_chart_time(filter.to, kind, 1);
  const auto last =
      sql.integer("SELECT time FROM rows WHERE id = ? AND stream = ?", filter.before, id);
  // Records may share a time, and come in any order.
  return sql.query(select +
                       "stream = ? AND time BETWEEN ? AND ? AND (+time < ? OR +rows.id < ?) "
                       "ORDER BY time DESC, rows.id DESC",
                   id, ticks_of_chart_time(filter.from, kind, -1), std::min(to, last.value_or(to)),
                   last, filter.before);
}

bool is_wanted_record(const Cursor& row, const FeedFilter& filter) {
  return (!filter.source || row.text("source") == filter.source) &&
         (!filter.verdict || (!row.is_null("verdict") &&
                              static_cast<size_t>(row.integer("verdict")) == filter.verdict));
}

bool is_wanted_row(const FeedRow& row, const FeedFilter& filter) {
  const RowResult& result = row.result;
  const double at = chart_time(result.time, row.kind);
  return (result.alarm || !only_alarms(filter)) &&
         (!filter.status || static_cast<size_t>(result.status) == filter.status) &&
         (!filter.min_score || (result.score && shortest(*result.score) >= filter.min_score)) &&
         (!filter.cause || is_listed(result.causes, *filter.cause)) && at >= filter.from &&
         at <= filter.to;
}

}  // namespace

std::optional<std::int64_t> scan_feed(Sql& sql, const FeedFilter& filter, size_t wanted,
                                      size_t most_looked_at,
                                      const std::function<void(const FeedRow&)>& visit) {
  Cursor row = feed_candidates(sql, filter);
  std::optional<std::int64_t> last;
  for (size_t looked_at = 0; row.next(); ++looked_at) {
    if (wanted == 0 || looked_at == most_looked_at) return last;
    last = row.integer("id");
    if (!is_wanted_record(row, filter)) continue;
    const FeedRow item{*last, row.text("name"), static_cast<TimeKind>(row.integer("time_kind")),
                       result_at(row), record_fields_at(row)};
    if (!is_wanted_row(item, filter)) continue;
    visit(item);
    --wanted;
  }
  return std::nullopt;
}

}  // namespace mscred::runtime
