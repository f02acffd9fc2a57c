#include "runtime/incidents/diagnosis.h"

#include <limits>

#include "core/text.h"
#include "report/report.h"
#include "runtime/errors.h"
#include "runtime/history/stored_series.h"
#include "sensors/events/explainer.h"

namespace mscred::runtime {
namespace {

constexpr size_t kContextRows = 300;
constexpr size_t kMostReportCells = 2'000'000;

bool has_window(const Model& model, const Series& series, size_t last_row) {
  size_t filled = 0;
  for (size_t row = 0; row <= last_row && row < series.rows(); ++row)
    filled += is_blank(series.slice(row, 1)) ? 0 : 1;
  return filled > model.warm_up_rows();
}

size_t context_rows(const Model& model) {
  return std::max(kContextRows, 3 * model.warm_up_rows());
}

Json broken_pairs(Sql& sql, const RowSource& source, const LiveEvent& live,
                  const std::shared_ptr<const Backend>& backend) {
  const Model& model = *source.model;
  Json pairs = Json::array();
  if (!Explainer(model, {}, backend).pairs().explain) return pairs;
  const Series series = stored_series(sql, source, live.peak, context_rows(model)).series;
  if (!has_window(model, series, series.rows())) return pairs;
  Event event = live.event;
  event.peak = series.rows() - 1;
  for (const BrokenPair& pair : Explainer(model, series, backend).broken_pairs(event)) {
    pairs.push_back({{"first", model.signals[pair.first]},
                     {"second", model.signals[pair.second]},
                     {"residual", pair.residual}});
  }
  return pairs;
}

Event event_among(const StoredSeries& stored, const ReportOrder& order) {
  const std::vector<std::string>& names = stored.series.names;
  const auto signal = [&](const Json& name) {
    const auto found = std::ranges::find(names, name.get<std::string>());
    if (found == names.end()) not_found("report of another model's signals");
    return static_cast<size_t>(found - names.begin());
  };
  Event event = order.live.event;
  event.start = stored.row_of(order.live.start);
  event.end = stored.row_of(order.live.end);
  event.peak = stored.row_of(order.live.peak);
  const Json& blame = order.diagnosis.at("blame");
  for (size_t rank = 0; rank < blame.size(); ++rank) {
    const Json& part = blame[rank];
    const Json& observed = part.at("observed");
    // Only the distances between the rows at which signals moved matter.
    event.blame.push_back(
        {signal(part.at("signal")), part.at("share"),
         observed.is_null() ? std::numeric_limits<double>::quiet_NaN() : observed.get<double>(),
         part.at("expected"), order.diagnosis.at("moved").at(rank)});
  }
  for (const EventKind kind : {EventKind::lasting, EventKind::sensor}) {
    if (order.diagnosis.value("event_kind", "") == name_of(kind)) event.kind = kind;
  }
  if (!event.blame.empty())
    event.blame[0].failure = order.diagnosis.value("failure", SignalState::normal);
  for (const Json& name : order.diagnosis.value("unusual_conditions", Json::array()))
    event.unusual_conditions.push_back(signal(name));
  for (const Json& pair : order.diagnosis.at("pairs"))
    event.pairs.push_back(
        {signal(pair.at("first")), signal(pair.at("second")), pair.at("residual")});
  return event;
}

}  // namespace

Json blame_json(const Blame& blame, const Model& model) {
  return {{"signal", model.signals[blame.signal]},
          {"share", blame.share},
          {"observed", blame.observed},
          {"expected", blame.expected}};
}

Json diagnose(Sql& sql, const RowSource& source, const LiveEvent& live, const Json& earlier,
              const std::shared_ptr<const Backend>& backend) {
  const Model& model = *source.model;
  const Event& event = live.event;
  Json blame = Json::array();
  std::vector<size_t> moved;
  for (const Blame& part : event.blame) {
    blame.push_back(blame_json(part, model));
    moved.push_back(part.moved);
  }
  std::vector<size_t> basis;
  for (const Blame& suspect : event.suspects()) basis.push_back(suspect.signal);
  std::ranges::sort(basis);
  basis.push_back(event.peak);
  const bool same_basis = earlier.is_object() && earlier.at("pairs_basis") == Json(basis);
  Json unusual = Json::array();
  for (const size_t signal : event.unusual_conditions) unusual.push_back(model.signals[signal]);
  const Blame* first = event.first_mover();
  return {{"summary", event.summary(model.signals)},
          {"event_kind", name_of(event.kind)},
          {"failure", event.blame.empty() ? SignalState::normal : event.blame[0].failure},
          {"unusual_conditions", unusual},
          {"blame", blame},
          {"first_mover", first != nullptr ? Json(model.signals[first->signal]) : Json()},
          {"pairs", same_basis ? earlier.at("pairs") : broken_pairs(sql, source, live, backend)},
          {"moved", moved},
          {"pairs_basis", basis}};
}

bool can_report(Sql& sql, const RowSource& source, std::int64_t peak) {
  const StoredSeries stored = stored_series(sql, source, peak, context_rows(*source.model));
  return has_window(*source.model, stored.series, stored.series.rows()) &&
         stored.series.times.ticks.back() == peak;
}

std::string incident_report(Sql& sql, const RowSource& source, const ReportOrder& order,
                            const std::shared_ptr<const Backend>& backend) {
  const Model& model = *source.model;
  const LiveEvent& live = order.live;
  if (!can_report(sql, source, live.peak)) not_found("report, as its rows are no longer kept");
  // Of a long incident, the rows around its peak.
  const size_t reach = std::max(context_rows(model), kMostReportCells / 2 / model.signals.size());
  const auto rows_between = [&](std::int64_t from, std::int64_t to) {
    return count_rows(sql, source.stream, {from, to}, reach) + context_rows(model);
  };
  const std::int64_t last =
      time_after_rows(sql, source.stream, live.peak, rows_between(live.peak, live.end));
  StoredSeries stored =
      stored_series(sql, source, last,
                    rows_between(live.start, live.peak) +
                        count_rows(sql, source.stream, {live.peak, last}, kLatest));
  stored.series.source = printable(order.stream);
  const auto scored =
      std::ranges::count_if(stored.scores, [](float score) { return !std::isnan(score); });
  const Detection detection{
      stored.scores, static_cast<size_t>(scored), stored.alarms, {event_among(stored, order)}};
  return render_report(
      {order.stream + ".mscred", model, stored.series, detection, nullptr, stored.expected},
      backend);
}

}  // namespace mscred::runtime
