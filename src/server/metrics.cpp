#include "server/metrics.h"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "data/table/cell.h"
#include "runtime/history/stored_series.h"
#include "runtime/storage/outbox.h"
#include "runtime/storage/rules.h"
#include "runtime/storage/trends.h"

namespace mscred::server {
namespace {

/// A file's name need not be UTF-8.
std::string valid_utf8(const std::string& text) {
  return Json::parse(json_text(text));
}

std::string prometheus_label(const char* name, const std::string& value) {
  std::string text = valid_utf8(value);
  replace_all(text, "\\", "\\\\");
  replace_all(text, "\"", "\\\"");
  replace_all(text, "\n", "\\n");
  return fmt::format("{}=\"{}\"", name, text);
}

std::string signal_labels(const std::string& stream, const std::string& signal) {
  return prometheus_label("stream", stream) + ',' + prometheus_label("signal", signal);
}

class Exposition {
 public:
  void family(const char* name, const char* type, const char* help) {
    name_ = fmt::format("mscred_{}", name);
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, type);
  }

  template <class Number>
  void sample(Number value, const std::string& labels = "", const char* ending = "") {
    text_ +=
        fmt::format("{}{}{} {}\n", name_, ending, labels.empty() ? "" : "{" + labels + "}", value);
  }

  template <class Number>
  void gauge(const char* name, const char* help, Number value) {
    family(name, "gauge", help);
    sample(value);
  }

  const std::string& text() const { return text_; }

 private:
  std::string name_;
  std::string text_;
};

void expose_streams(Exposition& out, const Streams& streams, Database& database) {
  using Value = std::optional<double>;
  const auto snapshots = streams.snapshots();
  const auto family = [&](const char* name, const char* type, const char* help,
                          const std::function<Value(const StreamSnapshot&)>& value_of) {
    out.family(name, type, help);
    for (const auto& snapshot : snapshots) {
      if (const Value value = value_of(*snapshot))
        out.sample(*value, prometheus_label("stream", snapshot->name));
    }
  };
  family("rows_total", "counter", "Aligned rows since the start.",
         [](const StreamSnapshot& one) { return one.counts.rows; });
  family("alarm_rows_total", "counter", "Rows in alarm since the start.",
         [](const StreamSnapshot& one) { return one.counts.alarms; });
  family("late_readings_total", "counter", "Lines that came behind the newest, and were kept.",
         [](const StreamSnapshot& one) { return one.counts.late; });
  family("refused_readings_total", "counter",
         "Lines that were not kept, or else unreadable batches.",
         [](const StreamSnapshot& one) { return one.counts.refused; });
  family("rescoring", "gauge", "1 while late readings are being scored.",
         &StreamSnapshot::is_rescoring);
  family("learning", "gauge", "1 if it has no model yet, and so raises no alarm.",
         [](const StreamSnapshot& one) { return !one.source.model; });
  family("model_version", "gauge", "The version in use.",
         [](const StreamSnapshot& one) { return Value(one.source.version); });
  database.read([&](Sql& sql) {
    family("training_failing", "gauge", "1 if its last training job failed.",
           [&](const StreamSnapshot& one) {
             const Json job = last_job(sql, one.source.stream);
             return !job.is_null() && job.at("state") == "failed";
           });
    family("health", "gauge", "From 0 to 100, over its last 24 hours.",
           [&](const StreamSnapshot& one) {
             const Json health = recent_health(sql, one.source.stream);
             return health.is_null() ? Value() : Value(health.get<double>());
           });
  });
  family("score", "gauge", "The last row's score, if it has one.", [](const StreamSnapshot& one) {
    return one.last && one.last->score ? Value(shortest(*one.last->score)) : Value();
  });
  family("threshold", "gauge", "The score above which alarms begin.",
         [](const StreamSnapshot& one) {
           return one.source.model ? Value(one.source.model->threshold()) : Value();
         });
  family("alarm", "gauge", "1 if the last row is in alarm.",
         [](const StreamSnapshot& one) { return one.last && one.last->alarm; });
  family("silent", "gauge", "1 if the feed has gone silent.", &StreamSnapshot::silent);
  family("open_incidents", "gauge", "Incidents that are open.", &StreamSnapshot::open_incidents);
  family("drifted_signals", "gauge", "Signals whose distribution has left that of training.",
         [](const StreamSnapshot& one) { return one.drifted.size(); });
  family("last_received_timestamp_seconds", "gauge", "When the last new row came.",
         &StreamSnapshot::received);
}

void expose_causes(Exposition& out, const Streams& streams) {
  out.family("alarm_cause", "gauge",
             "1 for the most blamed signal, while the last row is in alarm.");
  for (const auto& one : streams.snapshots()) {
    if (!one->last || !one->last->alarm || one->last->causes.empty()) continue;
    out.sample(1, signal_labels(one->name, one->last->causes[0]));
  }
}

/// Of the last row of each stream whose settings ask for that.
void expose_bands(Exposition& out, const Streams& streams, Database& database) {
  std::vector<std::pair<std::string, std::array<double, 4>>> bands;
  database.read([&](Sql& sql) {
    for (const auto& one : streams.snapshots()) {
      if (!one->source.model || !one->last || one->silent ||
          !training_settings_for(sql, one->name).value("export_bands", false))
        continue;
      const StoredSeries row = stored_series(sql, one->source, one->last->time, 1);
      for (size_t signal = 0; signal < row.expected.size(); ++signal) {
        const auto [value, reach] = row.expected[signal];
        bands.push_back({signal_labels(one->name, row.series.names[signal]),
                         {row.series.values[signal], shortest(value), shortest(value - reach),
                          shortest(value + reach)}});
      }
    }
  });
  constexpr std::array kFamilies{std::pair("observed", "A signal's value in the last row."),
                                 std::pair("expected", "What it should have been."),
                                 std::pair("expected_low", "The low end of its band."),
                                 std::pair("expected_high", "The high end of its band.")};
  for (size_t i = 0; i < kFamilies.size() && !bands.empty(); ++i) {
    out.family(kFamilies[i].first, "gauge", kFamilies[i].second);
    for (const auto& [labels, values] : bands) {
      if (std::isfinite(values[i])) out.sample(values[i], labels);
    }
  }
}

void expose_sources(Exposition& out, const Json& sources) {
  const auto family = [&](const char* name, const char* type, const char* help,
                          const std::function<Json(const Json&)>& value_of) {
    out.family(name, type, help);
    for (const Json& source : sources) {
      if (const Json value = value_of(source); !value.is_null())
        out.sample(value.get<double>(), prometheus_label("source", source.at("name")));
    }
  };
  family("source_up", "gauge", "1 unless it is down or still starting.", [](const Json& one) {
    return one.at("state") == "up" || one.at("state") == "waiting" ? 1 : 0;
  });
  family("source_lag_seconds", "gauge", "The age of the newest reading of its last batch.",
         [](const Json& one) { return one.at("lag_seconds"); });
  family("source_readings_total", "counter", "Readings since it started.",
         [](const Json& one) { return one.at("readings"); });
  family("source_skipped_total", "counter", "Messages and series that could not be stored.",
         [](const Json& one) { return one.at("skipped"); });
  const auto of_capture = [](const char* key) {
    return [key](const Json& one) { return one.value(key, Json()); };
  };
  family("source_packets_total", "counter", "Packets that a capture has read.",
         of_capture("packets"));
  family("source_drops_total", "counter", "Packets that the system dropped before that.",
         of_capture("drops"));
  family("source_open_connections", "gauge", "Connections that a capture follows.",
         of_capture("open_connections"));
  family("source_evicted_total", "counter", "Connections that it ended early, for room.",
         of_capture("evicted"));
  out.family("source_last_error_info", "gauge", "Its last error, also if that is over.");
  for (const Json& source : sources) {
    if (source.at("error").is_null()) continue;
    out.sample(1, prometheus_label("source", source.at("name")) + ',' +
                      prometheus_label("error", source.at("error")));
  }
}

void expose_records(Exposition& out, const Streams& streams) {
  out.family("records_total", "counter", "Classified records since the start, by verdict.");
  for (const RecordStream* stream : streams.all<RecordStream>()) {
    for (const Verdict verdict : kVerdicts)
      out.sample(stream->count(verdict),
                 fmt::format("{},verdict=\"{}\"", prometheus_label("stream", stream->name()),
                             name_of(verdict)));
  }
}

void expose_rules(Exposition& out, Database& database) {
  out.family("rule_failing", "gauge", "1 if an enabled rule's last attempt to send failed.");
  for (const Json& rule : database.read(enabled_rules)) {
    out.sample(rule.at("failing").get<int>(),
               fmt::format("{},id=\"{}\"", prometheus_label("rule", rule.at("name")),
                           rule.at("id").dump()));
  }
}

void expose_traffic(Exposition& out, const RequestMetrics& request_metrics) {
  const auto routes = request_metrics.routes();
  out.family("http_requests_total", "counter", "Requests, by route and status.");
  for (const auto& [route, tally] : routes) {
    for (const auto& [status, count] : tally.statuses)
      out.sample(count, fmt::format("{},status=\"{}\"", prometheus_label("route", route), status));
  }
  out.family("http_request_duration_seconds", "histogram",
             "From a request's last byte to its answer.");
  for (const auto& [route, tally] : routes) {
    const std::string label = prometheus_label("route", route);
    for (size_t i = 0; i < tally.within.size(); ++i)
      out.sample(tally.within[i],
                 fmt::format("{},le=\"{}\"", label, RequestMetrics::kBucketSeconds[i]), "_bucket");
    out.sample(tally.requests, label + ",le=\"+Inf\"", "_bucket");
    out.sample(tally.seconds, label, "_sum");
    out.sample(tally.requests, label, "_count");
  }
}

}  // namespace

size_t resident_bytes() {
  size_t all_pages = 0;
  size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
  return resident_pages * static_cast<size_t>(sysconf(_SC_PAGESIZE));
}

std::string prometheus_text(const ServerContext& context) {
  Exposition out;
  expose_streams(out, context.streams, context.database);
  expose_causes(out, context.streams);
  expose_bands(out, context.streams, context.database);
  expose_sources(out, context.sources.statuses());
  expose_records(out, context.streams);
  expose_rules(out, context.database);
  expose_traffic(out, context.request_metrics);
  out.gauge("connections", "Open connections.", context.http.connections());
  out.gauge("websockets", "WebSocket clients.", context.http.websockets());
  out.gauge("pending_alerts", "Alerts that wait in the outbox.",
            context.database.read(pending_alerts));
  out.gauge("pending_jobs", "Training jobs that wait or run.",
            context.database.read(unfinished_jobs));
  out.gauge("storage_failing", "1 while the database cannot be written.",
            context.database.failure().empty() ? 0 : 1);
  out.gauge("config_failing", "1 if the settings file was refused at its last reload.",
            context.config_error.load() ? 1 : 0);
  out.gauge("database_bytes", "The size of the database.", context.database.bytes());
  out.gauge("resident_memory_bytes", "The memory in use.", resident_bytes());
  return out.text();
}

}  // namespace mscred::server
