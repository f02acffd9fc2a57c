#include "runtime/incidents/alerts.h"

#include "runtime/storage/outbox.h"
#include "runtime/storage/rules.h"
#include "runtime/storage/trends.h"

namespace mscred::runtime {
namespace {

std::string alert_text(const Json& alert, const Json& incident) {
  const std::string event = alert.at("event");
  if (event == "response") return "";
  if (incident.is_null()) return "This is a test from mscred.";
  const auto field = [&](const char* name) { return incident.at(name).get<std::string>(); };
  const std::string head =
      fmt::format("{}: incident {} {}", field("stream"), incident.at("id").dump(), event);
  if (event == "reminder") {
    return fmt::format("{}: incident {} has been open since {}, and nobody has acknowledged it. {}",
                       field("stream"), incident.at("id").dump(), field("start"), field("summary"));
  }
  if (event == "opened" && incident.value("past", false)) {
    return fmt::format(
        "{}: incident {} is past, and was found in rows that came late. It lasted from {} to {}, "
        "with {} severity. {}",
        field("stream"), incident.at("id").dump(), field("start"), field("end"), field("severity"),
        field("summary"));
  }
  if (event == "worsened")
    return fmt::format("{}. {} {}", head, alert.at("news").get<std::string>(), field("summary"));
  if (event == "closed")
    return fmt::format("{}. It lasted from {} to {}, with {} severity.{}", head, field("start"),
                       field("end"), field("severity"),
                       alert.at("news").is_null() ? "" : " " + alert.at("news").get<std::string>());
  return fmt::format("{} at {}, with {} severity. {}", head, field("start"), field("severity"),
                     field("summary"));
}

std::string link_to(const Json& subject, const std::string& dashboard) {
  return dashboard + (subject.contains("id") ? "/#/incidents/" + subject.at("id").dump() : "/");
}

Json health_json(Sql& sql, const StreamSnapshot& stream) {
  return {
      {"stream", stream.name},
      {"time", instant_text(seconds_now())},
      {"state", stream.state()},
      {"health", stream.source.model ? recent_health(sql, stream.source.stream) : Json()},
      {"score", stream.last && stream.last->score ? Json(shortest(*stream.last->score)) : Json()},
      {"open_incidents", stream.open_incidents}};
}

}  // namespace

sinks::Alert alert_for_sink(const Json& alert, const std::string& dashboard) {
  const Json subject = Json::parse(alert.at("subject").get<std::string>());
  return {.id = alert.at("id"),
          .age_seconds = seconds_now() - alert.at("created").get<std::int64_t>(),
          .rule = alert.at("name"),
          .event = alert.at("event"),
          .text = alert_text(alert, subject),
          .link = link_to(subject, dashboard),
          .subject = subject,
          .is_over = alert.at("is_over")};
}

sinks::Standing standing_of_rule(std::int64_t rule, Database& database, const Streams& streams,
                                 const std::string& dashboard) {
  const auto open = [&, rule] {
    return database.read([&](Sql& sql) {
      return mapped(heard_incidents(sql, rule), [&](const Json& one) {
        const Json incident = incident_json(sql, one.at("id"));
        return sinks::Alert{.link = link_to(incident, dashboard), .subject = incident};
      });
    });
  };
  const auto health = [&, rule] {
    Json all = Json::array();
    database.read([&](Sql& sql) {
      for (const auto& stream : streams.snapshots()) {
        if (rule_covers(sql, rule, stream->name)) all.push_back(health_json(sql, *stream));
      }
    });
    return all;
  };
  return {open, health};
}

}  // namespace mscred::runtime
