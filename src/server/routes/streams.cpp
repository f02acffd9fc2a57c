#include <numeric>

#include "core/lists.h"
#include "data/refuse.h"
#include "data/time/time_text.h"
#include "runtime/history/stored_series.h"
#include "runtime/incidents/diagnosis.h"
#include "runtime/learning/schedule.h"
#include "runtime/storage/mute_store.h"
#include "runtime/storage/trends.h"
#include "server/routes/routes.h"
#include "server/streams/ingest.h"

namespace mscred::server {
namespace {

Json learning_json(const StreamSnapshot& snapshot) {
  if (snapshot.source.model) return nullptr;
  return learning_progress(snapshot.age, snapshot.needed_age > 0 ? snapshot.needed_age : kWeek);
}

Json stream_json(Sql& sql, const StreamSnapshot& snapshot) {
  const RowSource& source = snapshot.source;
  const Model* const model = source.model.get();
  Json recent = Json::array();
  for (const std::optional<float>& score : snapshot.recent)
    recent.push_back(score ? Json(shortest(*score)) : Json());
  const bool is_dated =
      has_dates(snapshot.head || model == nullptr ? source.kind : model->alignment.kind);
  const Json health = model != nullptr ? recent_health(sql, source.stream) : Json();
  Json stream{{"name", snapshot.name},
              {"signals", snapshot.waits.size()},
              {"detector", nullptr},
              {"threshold", nullptr},
              {"step_seconds", is_dated ? snapshot.usual_gap / kTicksPerUnit : 0},
              {"dated", is_dated},
              {"state", snapshot.state()},
              {"version", source.version ? Json(*source.version) : Json()},
              {"learning", learning_json(snapshot)},
              {"job", last_job(sql, source.stream)},
              {"health", health},
              {"muted", mutes_at(sql, source.stream, snapshot.head.value_or(kEarliest))},
              {"rows", snapshot.rows},
              {"late", snapshot.counts.late},
              {"refused", snapshot.counts.refused},
              {"rescoring", snapshot.is_rescoring},
              {"received", snapshot.received ? Json(instant_text(*snapshot.received)) : Json()},
              {"last", snapshot.last ? charted_result(*snapshot.last, source.kind) : Json()},
              {"open_incidents", snapshot.open_incidents},
              {"drifted", snapshot.drifted.size()},
              {"recent", std::move(recent)}};
  if (model == nullptr) return stream;
  stream.update({{"signals", model->signals.size()},
                 {"detector", model->settings.detector()},
                 {"threshold", model->threshold()},
                 {"step_seconds", model->record.step_seconds}});
  return stream;
}

Response show_streams(ServerContext& context, Call& /*call*/) {
  Json streams = Json::array();
  context.database.read([&](Sql& sql) {
    for (const auto& snapshot : context.streams.snapshots())
      streams.push_back(stream_json(sql, *snapshot));
  });
  return json_response({{"streams", std::move(streams)}});
}

Response show_stream(ServerContext& context, Call& call) {
  const auto snapshot = context.streams.snapshot(call.subject);
  Json stream;
  std::vector<StoredSignal> signals;
  context.database.read([&](Sql& sql) {
    stream = stream_json(sql, *snapshot);
    signals = load_signals(sql, snapshot->source.stream);
  });
  stream["normal"] = stream["blame"] = stream["lags"] = stream["unused"] = Json::array();
  const Model* const model = snapshot->source.model.get();
  stream["names"] = model != nullptr ? model->signals : mapped(signals, &StoredSignal::name);
  stream["units"] = model != nullptr ? model->units : mapped(signals, &StoredSignal::unit);
  for (size_t place = 0; place < std::min(signals.size(), snapshot->waits.size()); ++place) {
    // A signal that merely follows the others of its time lags by a tick.
    if (const double seconds = snapshot->waits[place] / kTicksPerUnit; seconds >= 1e-3)
      stream["lags"].push_back({{"signal", signals[place].name}, {"wait_seconds", seconds}});
    if (model != nullptr && !is_listed(snapshot->source.inputs->places(), place))
      stream["unused"].push_back(signals[place].name);
  }
  if (model == nullptr) return json_response(stream);
  for (size_t signal = 0; signal < model->signals.size(); ++signal)
    stream["normal"].push_back(
        Json::array({model->normal_low[signal], model->normal_high[signal]}));
  for (const Blame& blame : snapshot->blame) stream["blame"].push_back(blame_json(blame, *model));
  return json_response(stream);
}

/// Those that tell nothing come first, as they may be in any state. Those that learn come last.
Response show_health(ServerContext& context, Call& call) {
  const std::int64_t days = call.whole("days", 1, 400).value_or(30);
  std::multimap<std::tuple<bool, bool, double>, Json> ranked;
  context.database.read([&](Sql& sql) {
    for (const auto& snapshot : context.streams.snapshots()) {
      const std::int64_t id = snapshot->source.stream;
      const Json health = snapshot->source.model ? recent_health(sql, id) : Json();
      const bool is_blind = snapshot->silent || snapshot->state() == "no_data";
      ranked.emplace(std::tuple(!is_blind, snapshot->open_incidents == 0,
                                health.is_null() ? 101 : health.get<double>()),
                     Json{{"name", snapshot->name},
                          {"state", snapshot->state()},
                          {"health", health},
                          {"open_incidents", snapshot->open_incidents},
                          {"days", daily_health(sql, id, days)}});
    }
  });
  return json_response({{"streams", mapped(ranked, [](const auto& item) { return item.second; })}});
}

Response delete_stream(ServerContext& context, Call& call) {
  if (RecordStream* const network = context.streams.network(call.subject)) {
    network->remove();
  } else {
    context.streams.sensors(call.subject).remove();
  }
  return no_content();
}

Response post_rows(ServerContext& context, Call& call) {
  return json_response(ingest(context.streams, call.subject, Upload(call)));
}

Response post_records(ServerContext& context, Call& call) {
  RecordStream& stream = context.streams.records(call.subject);
  return json_response(ingest(stream, Upload(call)));
}

std::vector<size_t> asked_places(Sql& sql, const Call& call, std::int64_t stream) {
  constexpr size_t kMostSignals = 12;
  const std::vector<StoredSignal> signals = load_signals(sql, stream);
  std::vector<size_t> places;
  for (auto [item, end] = call.request.query.equal_range("signal"); item != end; ++item) {
    const std::optional<size_t> place = find_signal(signals, item->second);
    if (!place) refuse("the stream has no signal {}.", quote(item->second));
    places.push_back(*place);
    if (places.size() > kMostSignals)
      refuse("ask for at most {} at a time.", counted(kMostSignals, "signal"));
  }
  return places;
}

double time_parameter(const Call& call, const char* name, TimeKind kind, double absent) {
  const std::optional<std::string> text = call.text(name);
  const std::optional<double> time = text ? chart_time_in(*text, kind) : absent;
  if (!time) refuse("{} must be a time as the stream's rows have it, or a number.", quote(name));
  return *time;
}

Response get_rows(ServerContext& context, Call& call) {
  const auto snapshot = context.streams.snapshot(call.subject);
  const RowSource& source = snapshot->source;
  Json rows = context.database.read([&](Sql& sql) {
    const RowQuery query{asked_places(sql, call, source.stream),
                         time_parameter(call, "from", source.kind, -1e19),
                         time_parameter(call, "to", source.kind, 1e19),
                         static_cast<size_t>(call.whole("limit", 1, 5000).value_or(600))};
    return charted_rows(sql, source, snapshot->name, query);
  });
  return json_response({{"dated", has_dates(source.kind)},
                        {"threshold", source.model ? Json(source.model->threshold()) : Json()},
                        {"rows", std::move(rows)}});
}

Response export_readings(ServerContext& context, Call& call) {
  constexpr size_t kMostBytes = size_t{512} << 20U;
  const RowSource source = context.streams.snapshot(call.subject)->source;
  const TimeSpan span{
      ticks_of_chart_time(time_parameter(call, "from", source.kind, -1e19), source.kind, -1) - 1,
      ticks_of_chart_time(time_parameter(call, "to", source.kind, 1e19), source.kind, 1)};
  std::optional<std::string> csv = context.database.read(
      [&](Sql& sql) { return readings_csv(sql, source.stream, source.kind, span, kMostBytes); });
  if (!csv) refuse("the readings take over 512 MiB. Fetch them in parts, with ?from= and ?to=.");
  return csv_download(std::move(*csv), "readings.csv");
}

Response delete_rows(ServerContext& context, Call& call) {
  SensorStream& stream = context.streams.sensors(call.subject);
  stream.forget(time_parameter(call, "from", stream.snapshot()->source.kind, -1e19));
  return no_content();
}

std::string drift_advice(const StreamSnapshot& snapshot) {
  if (snapshot.drift_rows < snapshot.needed_drift_rows)
    return fmt::format("It is too early to say: that takes {}, and {} have come.",
                       counted(snapshot.needed_drift_rows, "row"),
                       fmt::group_digits(snapshot.drift_rows));
  if (snapshot.drifted.empty()) return "The signals are spread as they were in training.";
  const auto names =
      mapped(snapshot.drifted, [&](size_t one) { return snapshot.source.model->signals[one]; });
  return fmt::format(
      "{} {} no longer spread as in training. If the machine is sound, retrain on recent rows.",
      name_list(names), names.size() == 1 ? "is" : "are");
}

Response show_drift(ServerContext& context, Call& call) {
  const auto snapshot = context.streams.with_model(call.subject);
  std::vector<size_t> order(snapshot->drift.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](size_t signal) { return std::pair(-snapshot->drift[signal], signal); });
  Json signals = Json::array();
  for (const size_t signal : order)
    signals.push_back(
        {{"name", snapshot->source.model->signals[signal]}, {"psi", snapshot->drift[signal]}});
  return json_response({{"rows", snapshot->drift_rows},
                        {"needed_rows", snapshot->needed_drift_rows},
                        {"ready", snapshot->drift_rows >= snapshot->needed_drift_rows},
                        {"limit", kDriftLimit},
                        {"retrain", !snapshot->drifted.empty()},
                        {"advice", drift_advice(*snapshot)},
                        {"signals", std::move(signals)}});
}

Response subscribe_to_news(ServerContext& context, Call& call) {
  if (!call.request.wants_websocket) throw HttpError(426, "this route is a WebSocket.");
  const std::string stream = call.request.parameter("stream");
  if (!stream.empty() && !context.models.find(stream).in_use() &&
      context.streams.network(stream) == nullptr)
    context.streams.sensors(stream);
  const auto still_allowed = [&guard = context.guard, request = call.request] {
    try {
      return guard.admit(request, Access::viewer).has_value();
    } catch (const std::exception&) {
      return false;
    }
  };
  return {.status = 101, .subscription = Subscription{stream, still_allowed}};
}

}  // namespace

std::optional<double> chart_time_in(const std::string& text, TimeKind kind) {
  const std::optional<double> number = number_in<double>(text);
  if (number) return std::isfinite(*number) ? number : std::nullopt;
  const auto written = parse_time(text, DateOrder::year_first);
  return written && has_dates(kind) ? std::optional(chart_time(written->ticks, kind))
                                    : std::nullopt;
}

Routes stream_routes(ServerContext& context) {
  const std::string one = "/api/v1/streams/{model}";
  return {
      {"GET", "/api/v1/streams", Access::viewer, with(context, show_streams)},
      {"GET", one, Access::viewer, with(context, show_stream)},
      {"DELETE", one, Access::admin, with(context, delete_stream), Effort::slow},
      {"GET", "/api/v1/health", Access::viewer, with(context, show_health), Effort::slow},
      {"GET", one + "/readings.csv", Access::viewer, with(context, export_readings), Effort::slow},
      {"POST", one + "/rows", Access::ingest, with(context, post_rows), Effort::quick,
       kLargeBodyBytes},
      {"POST", one + "/records", Access::ingest, with(context, post_records), Effort::quick,
       kLargeBodyBytes},
      {"GET", one + "/rows", Access::viewer, with(context, get_rows)},
      {"DELETE", one + "/rows", Access::admin, with(context, delete_rows), Effort::slow},
      {"GET", one + "/drift", Access::viewer, with(context, show_drift)},
      {"GET", "/api/v1/live", Access::viewer, with(context, subscribe_to_news)}};
}

}  // namespace mscred::server
