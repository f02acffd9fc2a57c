#include <numeric>

#include "data/refuse.h"
#include "data/time/time_text.h"
#include "server/http_error.h"
#include "server/incidents/diagnosis.h"
#include "server/routes/routes.h"

namespace mscred::server {
namespace {

Json stream_json(const Glance& glance) {
  const Model& model = *glance.source.model;
  Json recent = Json::array();
  for (const std::optional<float>& score : glance.recent)
    recent.push_back(score ? Json(shortest(*score)) : Json());
  return {{"name", glance.name},
          {"signals", model.signals.size()},
          {"detector", model.settings.members.name()},
          {"threshold", model.threshold()},
          {"step_seconds", model.record.step_seconds},
          {"dated", has_dates(glance.started ? glance.source.kind : model.alignment.kind)},
          {"state", glance.state()},
          {"rows", glance.rows},
          {"received", glance.received ? Json(instant_text(*glance.received)) : Json()},
          {"last", glance.last ? charted_result(*glance.last, glance.source.kind) : Json()},
          {"open_incidents", glance.open_incidents},
          {"drifted", glance.drifted.size()},
          {"recent", std::move(recent)}};
}

Response list_streams(Parts& parts, Call& /*call*/) {
  Json streams = Json::array();
  for (const auto& glance : parts.streams.glances()) streams.push_back(stream_json(*glance));
  return json_response({{"streams", std::move(streams)}});
}

Response show_stream(Parts& parts, Call& call) {
  const auto glance = parts.streams.glance(call.subject);
  const Model& model = *glance->source.model;
  Json stream = stream_json(*glance);
  stream["names"] = model.signals;
  stream["units"] = model.units;
  for (size_t signal = 0; signal < model.signals.size(); ++signal)
    stream["normal"].push_back(Json::array({model.normal_low[signal], model.normal_high[signal]}));
  stream["blame"] = Json::array();
  for (const Blame& blame : glance->blame) stream["blame"].push_back(blame_json(blame, model));
  return json_response(stream);
}

Response post_rows(Parts& parts, Call& call) {
  Stream& stream = parts.streams.get(call.subject);
  return json_response(stream.add_rows(Upload(call)));
}

std::vector<std::string> asked_signals(const Call& call, const Model& model) {
  constexpr size_t kMostSignals = 12;
  std::vector<std::string> signals;
  for (auto [item, end] = call.request.query.equal_range("signal"); item != end; ++item) {
    const auto found = std::ranges::find(model.signals, item->second);
    if (found == model.signals.end()) refuse("the model has no signal {}.", quote(item->second));
    signals.push_back(*found);
  }
  if (signals.size() > kMostSignals)
    refuse("ask for at most {} at a time.", counted(kMostSignals, "signal"));
  return signals;
}

/// Where the signals are in a stored row, which may be from an earlier model.
std::vector<size_t> places_in_layout(Sql& sql, std::int64_t layout,
                                     const std::vector<std::string>& signals) {
  const std::string text =
      sql.object("SELECT description FROM layouts WHERE id = ?", layout).at("description");
  const std::vector<std::string> names = Json::parse(text).at("signals");
  std::vector<size_t> places;
  places.reserve(signals.size());
  for (const std::string& signal : signals)
    places.push_back(static_cast<size_t>(std::ranges::find(names, signal) - names.begin()));
  return places;
}

Response get_rows(Parts& parts, Call& call) {
  const auto glance = parts.streams.glance(call.subject);
  const RowSource& source = glance->source;
  const std::vector<std::string> signals = asked_signals(call, *source.model);
  std::map<std::int64_t, std::vector<size_t>> places;
  Json rows = Json::array();
  parts.database.read([&](Sql& sql) {
    Cursor row = sql.query(
        "SELECT * FROM rows WHERE stream = ? AND time BETWEEN ? AND ? ORDER BY time DESC LIMIT ?",
        source.stream, ticks_of_chart_time(call.number("from").value_or(-1e19), source.kind, -1),
        ticks_of_chart_time(call.number("to").value_or(1e19), source.kind, 1),
        call.whole("limit", 1, 5000).value_or(600));
    while (row.next()) {
      const auto cells = row.array<double>("cells");
      const std::int64_t layout = row.integer("layout");
      if (!places.contains(layout)) places[layout] = places_in_layout(sql, layout, signals);
      Json item = charted_result(result_at(row), source.kind);
      item["id"] = row.integer("id");
      item["stream"] = glance->name;
      item["values"] = Json::array();
      for (const size_t place : places[layout])
        item["values"].push_back(place < cells.size() ? Json(cells[place]) : Json());
      rows.push_back(std::move(item));
    }
  });
  std::ranges::reverse(rows.get_ref<Json::array_t&>());
  return json_response({{"dated", has_dates(source.kind)},
                        {"threshold", source.model->threshold()},
                        {"rows", std::move(rows)}});
}

Response delete_rows(Parts& parts, Call& call) {
  const TimeKind kind = parts.streams.glance(call.subject)->source.kind;
  // A person copies the time from a reply, and a chart counts it.
  const auto written = parse_time(call.request.parameter("from"), DateOrder::year_first);
  parts.streams.get(call.subject)
      .forget(written && has_dates(kind) ? chart_time(written->ticks, kind)
                                         : call.number("from").value_or(-1e19));
  return no_content();
}

std::string drift_advice(const Glance& glance) {
  if (glance.drift_rows < glance.needed_drift_rows)
    return fmt::format("It is too early to say: that takes {}, and {} have come.",
                       counted(glance.needed_drift_rows, "row"),
                       fmt::group_digits(glance.drift_rows));
  if (glance.drifted.empty()) return "The signals are spread as they were in training.";
  std::vector<std::string> names;
  names.reserve(glance.drifted.size());
  for (const size_t signal : glance.drifted) names.push_back(glance.source.model->signals[signal]);
  return fmt::format(
      "{} {} no longer spread as in training. If the machine is sound, retrain on recent rows.",
      name_list(names), names.size() == 1 ? "is" : "are");
}

Response show_drift(Parts& parts, Call& call) {
  const auto glance = parts.streams.glance(call.subject);
  std::vector<size_t> order(glance->drift.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](size_t signal) { return std::pair(-glance->drift[signal], signal); });
  Json signals = Json::array();
  for (const size_t signal : order)
    signals.push_back(
        {{"name", glance->source.model->signals[signal]}, {"psi", glance->drift[signal]}});
  return json_response({{"rows", glance->drift_rows},
                        {"needed_rows", glance->needed_drift_rows},
                        {"ready", glance->drift_rows >= glance->needed_drift_rows},
                        {"limit", kDriftLimit},
                        {"retrain", !glance->drifted.empty()},
                        {"advice", drift_advice(*glance)},
                        {"signals", std::move(signals)}});
}

Response subscribe_to_news(Parts& parts, Call& call) {
  if (!call.request.wants_websocket) throw HttpError(426, "this route is a WebSocket.");
  const std::string stream = call.request.parameter("stream");
  if (!stream.empty()) parts.models.entry(stream);
  const auto still_allowed = [&guard = parts.guard, request = call.request] {
    try {
      return guard.admit(request, Access::viewer).has_value();
    } catch (const std::exception&) {
      return false;
    }
  };
  return {.status = 101, .subscription = Subscription{stream, still_allowed}};
}

}  // namespace

void add_stream_routes(Routes& routes, Parts& parts) {
  const std::string one = "/api/v1/streams/{model}";
  routes.insert(routes.end(),
                {{"GET", "/api/v1/streams", Access::viewer, with(parts, list_streams)},
                 {"GET", one, Access::viewer, with(parts, show_stream)},
                 {"POST", one + "/rows", Access::ingest, with(parts, post_rows), Effort::quick,
                  kLargeBodyBytes},
                 {"GET", one + "/rows", Access::viewer, with(parts, get_rows)},
                 {"DELETE", one + "/rows", Access::admin, with(parts, delete_rows), Effort::slow},
                 {"GET", one + "/drift", Access::viewer, with(parts, show_drift)},
                 {"GET", "/api/v1/live", Access::viewer, with(parts, subscribe_to_news)}});
}

}  // namespace mscred::server
