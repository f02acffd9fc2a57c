#include "core/text.h"
#include "data/refuse.h"
#include "runtime/incidents/diagnosis.h"
#include "runtime/learning/fault_spans.h"
#include "server/routes/routes.h"

namespace mscred::server {
namespace {

Json list_incidents(Sql& sql, const Call& call) {
  const size_t limit = call.page_size();
  call.choice("kind",
              {"anomaly", "silence", "sensor", "source", "attack", "suspect", "mix", "host"});
  const IncidentQuery query{call.text("stream"),
                            call.choice("state", {"open", "closed"}),
                            call.choice("severity", {"low", "medium", "high"}),
                            call.text("kind"),
                            call.flag("acknowledged"),
                            call.whole("before")};
  return incident_page(sql, query, limit);
}

/// None for a silence, or if the stream has no model.
std::optional<std::pair<RowSource, ReportOrder>> report_parts(const ServerContext& context,
                                                              Sql& sql, std::int64_t id) {
  const std::optional<ReportOrder> order = report_order(sql, id);
  if (!order) return std::nullopt;
  for (const auto& snapshot : context.streams.snapshots()) {
    if (snapshot->name != order->stream) continue;
    RowSource source = source_at(sql, snapshot->source, order->live.end);
    if (source.model) return std::pair(std::move(source), *order);
  }
  return std::nullopt;
}

Response show_incident(ServerContext& context, Call& call) {
  return context.database.read([&](Sql& sql) {
    Json incident = incident_json(sql, call.id());
    incident["timeline"] = timeline_json(sql, call.id());
    const auto order = report_parts(context, sql, call.id());
    incident["has_report"] = order && can_report(sql, order->first, order->second.live.peak);
    return json_response(incident);
  });
}

Response show_report(ServerContext& context, Call& call) {
  std::string page = context.database.read([&](Sql& sql) {
    const auto order = report_parts(context, sql, call.id());
    if (!order) not_found("report of incident " + call.subject);
    return incident_report(sql, order->first, order->second, context.backend);
  });
  // The page brings the rest of its policy along.
  return {.content_type = "text/html; charset=utf-8",
          .body = std::move(page),
          .headers = {{"Content-Security-Policy", "frame-ancestors 'none'"}}};
}

Response change_incident(ServerContext& context, Call& call) {
  const Fields fields(call.request.body, {"acknowledged", "false_alarm"});
  const std::int64_t id = call.id();
  const std::string who = call.caller_name();
  context.live.incident(context.database.write([&](Sql& sql) {
    if (fields.has("acknowledged")) acknowledge(sql, id, fields.flag("acknowledged"), who);
    if (fields.has("false_alarm")) mark_false_alarm(sql, id, fields.flag("false_alarm"), who);
    return incident_json(sql, id);
  }));
  return show_incident(context, call);
}

Response accept_incident(ServerContext& context, Call& call) {
  const std::int64_t id = call.id();
  context.streams.sensors(context.database.read([&](Sql& sql) {
    const Json incident = incident_json(sql, id);
    if (incident.at("kind") != "anomaly")
      throw Conflict(
          "only an anomaly can be accepted as normal. Acknowledge this incident instead.");
    if (incident.at("withdrawn").get<bool>()) throw Conflict("this incident has been withdrawn.");
    return incident.at("stream").get<std::string>();
  }));
  context.live.incident(context.database.write([&](Sql& sql) {
    queue_job(sql, mark_accepted(sql, id, call.caller_name()), "accept");
    return incident_json(sql, id);
  }));
  Response response = show_incident(context, call);
  response.status = 202;
  return response;
}

Response take_back_acceptance(ServerContext& context, Call& call) {
  context.live.incident(context.database.write([&](Sql& sql) {
    unmark_accepted(sql, call.id(), call.caller_name());
    return incident_json(sql, call.id());
  }));
  return show_incident(context, call);
}

Response post_note(ServerContext& context, Call& call) {
  constexpr size_t kLongestNote = 4000;
  const std::string text = Fields(call.request.body, {"text"}).text("text");
  if (text.find_first_not_of(" \t\r\n") == std::string::npos || text_length(text) > kLongestNote)
    refuse("a note needs from 1 to 4,000 characters.");
  context.live.incident(context.database.write([&](Sql& sql) {
    Json incident = incident_json(sql, call.id());
    add_to_timeline(sql, call.id(), "note", text, call.caller_name());
    return incident;
  }));
  Response response = show_incident(context, call);
  response.status = 201;
  return response;
}

Response export_exclusions(ServerContext& context, Call& call) {
  const auto snapshot = context.streams.snapshot(call.subject);
  std::string csv = context.database.read([&](Sql& sql) {
    return exclusions_csv(sql, snapshot->source, snapshot->head.value_or(kEarliest));
  });
  return csv_download(std::move(csv), "exclusions.csv");
}

}  // namespace

Routes incident_routes(ServerContext& context) {
  const std::string one = "/api/v1/incidents/{id}";
  return {{"GET", "/api/v1/incidents", Access::viewer, showing(context, list_incidents)},
          {"GET", one, Access::viewer, with(context, show_incident)},
          {"GET", one + "/report", Access::viewer, with(context, show_report), Effort::slow},
          {"PATCH", one, Access::operator_, with(context, change_incident)},
          {"POST", one + "/accept", Access::operator_, with(context, accept_incident)},
          {"DELETE", one + "/accept", Access::operator_, with(context, take_back_acceptance)},
          {"POST", one + "/notes", Access::operator_, with(context, post_note)},
          {"GET", "/api/v1/streams/{model}/exclusions.csv", Access::viewer,
           with(context, export_exclusions)}};
}

}  // namespace mscred::server
