#include "server/cloudwatch.h"

#include "runtime/storage/outbox.h"
#include "server/metrics.h"

namespace mscred::server {

double CloudWatchLines::rise(const std::string& key, double total) {
  return total - std::exchange(totals_[key], total);
}

std::string CloudWatchLines::line(const std::string& stream,
                                  std::span<const Metric> metrics) const {
  Json record{{"_aws", nullptr}};
  Json dimensions = Json::array();
  if (!stream.empty()) {
    // A dimension's value must be ASCII.
    const auto is_ascii = [](unsigned char byte) { return byte < 0x80; };
    const std::string escaped = Json(stream).dump(-1, ' ', true, Json::error_handler_t::replace);
    record["Stream"] =
        std::ranges::all_of(stream, is_ascii) ? stream : escaped.substr(1, escaped.size() - 2);
    dimensions.push_back("Stream");
  }
  Json definitions = Json::array();
  for (const auto& [name, unit, value] : metrics) {
    definitions.push_back({{"Name", name}, {"Unit", unit}});
    record[name] = value;
  }
  const Json directive{{"Namespace", namespace_},
                       {"Dimensions", Json::array({dimensions})},
                       {"Metrics", definitions}};
  record["_aws"] = {{"Timestamp", ticks_now() / 1'000'000},
                    {"CloudWatchMetrics", Json::array({directive})}};
  return json_text(record) + '\n';
}

std::string CloudWatchLines::next(const ServerContext& context) {
  const auto real = [](auto count) { return static_cast<double>(count); };
  double requests = 0;
  double errors = 0;
  double seconds = 0;
  for (const auto& [route, tally] : context.request_metrics.routes()) {
    requests += real(tally.requests);
    errors += real(tally.errors());
    seconds += tally.seconds;
  }
  requests = rise("requests", requests);
  std::vector<Metric> metrics{
      {"Requests", "Count", requests},
      {"Errors", "Count", rise("errors", errors)},
      {"PendingAlerts", "Count", real(context.database.read(pending_alerts))},
      {"FailingRules", "Count", real(context.database.read(failing_rules))},
      {"Memory", "Bytes", real(resident_bytes())}};
  if (requests > 0)
    metrics.push_back({"MeanLatency", "Milliseconds", 1000 * rise("seconds", seconds) / requests});
  std::string lines = line("", metrics);
  for (const auto& snapshot : context.streams.snapshots()) {
    metrics = {
        {"Rows", "Count", rise("rows of " + snapshot->name, real(snapshot->counts.rows))},
        {"AlarmRows", "Count", rise("alarms of " + snapshot->name, real(snapshot->counts.alarms))},
        {"OpenIncidents", "Count", real(snapshot->open_incidents)},
        {"DriftedSignals", "Count", real(snapshot->drifted.size())}};
    if (snapshot->last && snapshot->last->score && metrics[0].value > 0)
      metrics.push_back({"Score", "None", shortest(*snapshot->last->score)});
    lines += line(snapshot->name, metrics);
  }
  for (const RecordStream* stream : context.streams.all<RecordStream>()) {
    const auto risen = [&](const char* name, Verdict verdict) {
      return Metric{name, "Count",
                    rise(name + (" of " + stream->name()), real(stream->count(verdict)))};
    };
    lines += line(
        stream->name(),
        std::array{risen("PassRecords", Verdict::pass), risen("SuspectRecords", Verdict::suspect),
                   risen("KnownRecords", Verdict::known), risen("BlockRecords", Verdict::block)});
  }
  return lines;
}

}  // namespace mscred::server
