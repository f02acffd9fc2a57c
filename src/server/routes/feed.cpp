#include <fmt/ranges.h>

#include <limits>

#include "core/text.h"
#include "data/refuse.h"
#include "runtime/storage/feed.h"
#include "runtime/storage/trends.h"
#include "server/routes/routes.h"
#include "store/csv_files.h"

namespace mscred::server {
namespace {

constexpr size_t kMostRowsLookedAt = 500'000;
constexpr size_t kMostRowsLookedAtForExport = 5'000'000;
constexpr size_t kMostExportedRows = 100'000;

FeedFilter feed_filter(const Call& call) {
  return {.stream = call.text("stream"),
          .cause = call.text("cause"),
          .source = call.address("source"),
          .verdict = call.choice("verdict", {"pass", "suspect", "known", "block"}),
          .alarms = call.flag("alarms").value_or(false),
          .status = call.choice("status", {"ok", "warming_up", "off", "no_data"}),
          .min_score = call.number("min_score"),
          .from = call.number("from").value_or(-1e19),
          .to = call.number("to").value_or(1e19),
          .before = call.whole("before").value_or(std::numeric_limits<std::int64_t>::max())};
}

Json show_feed(Sql& sql, const Call& call) {
  const FeedFilter filter = feed_filter(call);
  Json rows = Json::array();
  const auto next =
      scan_feed(sql, filter, call.page_size(), kMostRowsLookedAt, [&](const FeedRow& row) {
        Json& item = rows.emplace_back(charted_result(row.result, row.kind));
        item["id"] = row.id;
        item["stream"] = row.stream;
        item.update(row.record);
      });
  return {{"rows", std::move(rows)}, {"next", next ? Json(*next) : Json()}};
}

std::string record_cells(const Json& record) {
  std::vector<std::string> cells;
  for (const Json& value : record) {
    if (value.is_string()) {
      cells.push_back(csv_field(value.get<std::string>()));
    } else {
      cells.push_back(value.is_null() ? "" : value.dump());
    }
  }
  cells.resize(5);
  return fmt::to_string(fmt::join(cells, ","));
}

Response export_feed(ServerContext& context, Call& call) {
  const FeedFilter filter = feed_filter(call);
  std::string csv =
      "stream,time,score,alarm,status,cause_1,cause_2,cause_3,verdict,class,confidence,source,"
      "destination\n";
  size_t exported = 0;
  const auto next = context.database.read([&](Sql& sql) {
    return scan_feed(
        sql, filter, kMostExportedRows, kMostRowsLookedAtForExport, [&](const FeedRow& row) {
          ++exported;
          std::array<std::string, 3> causes;
          std::ranges::transform(row.result.causes, causes.begin(), csv_field);
          csv += fmt::format("{},{},{},{}\n", csv_field(row.stream), row.result.csv(row.kind),
                             fmt::join(causes, ","), record_cells(row.record));
        });
  });
  if (next && exported < kMostExportedRows) {
    refuse("an export searches at most {}. Choose a stream and a range of times.",
           counted(kMostRowsLookedAtForExport, "row"));
  }
  return csv_download(std::move(csv), "feed.csv");
}

Json show_trends(Sql& sql, const Call& call) {
  const size_t span = call.choice("range", {"hour", "day", "week", "month", "year"}).value_or(1);
  return trends_json(sql, static_cast<TrendSpan>(span), call.text("stream"));
}

}  // namespace

Routes feed_routes(ServerContext& context) {
  return {{"GET", "/api/v1/feed", Access::viewer, showing(context, show_feed), Effort::slow},
          {"GET", "/api/v1/feed.csv", Access::viewer, with(context, export_feed), Effort::slow},
          {"GET", "/api/v1/trends", Access::viewer, showing(context, show_trends), Effort::slow}};
}

}  // namespace mscred::server
