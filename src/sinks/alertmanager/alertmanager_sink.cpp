#include "sinks/alertmanager/alertmanager_sink.h"

#include <fmt/format.h>

#include "core/ascii.h"
#include "core/text.h"
#include "data/time/time_text.h"
#include "net/endpoint.h"
#include "sinks/alert_text.h"

namespace mscred::sinks {
namespace {

constexpr std::string_view kAlertsPath = "/api/v2/alerts";
constexpr std::int64_t kMinuteTicks = 60 * kTicksPerUnit;
// If this server dies, its alerts must not soon resolve, as if all were well.
constexpr std::int64_t kFiringTicks = kTicksPerDay;
// What is over already must outlast a route's group_wait and group_interval, or nobody would hear.
constexpr std::int64_t kBriefTicks = 10 * kMinuteTicks;

std::int64_t opening_of(const Json& incident) {
  const auto opened = parse_time(incident.at("opened").get<std::string>(), DateOrder::year_first);
  return opened.value_or(Instant()).ticks;
}

Json annotations_of(const Alert& alert) {
  const Json& incident = alert.subject;
  Json annotations{{"summary", fmt::format("{}: {}", incident.at("stream").get<std::string>(),
                                           incident.at("summary").get<std::string>())},
                   {"severity", incident.at("severity")},
                   {"since", incident.at("start")},
                   {"link", alert.link}};
  if (!incident.at("causes").empty()) annotations["signal"] = incident.at("causes").front();
  if (const std::string blame = blame_lines(alert); !blame.empty())
    annotations["description"] = blame;
  if (alert.event == "closed" || incident.at("past").get<bool>())
    annotations["status"] = alert.text;
  return annotations;
}

/// Labels are an alert's identity, so all that may change is in its annotations.
Json postable_alert(const Alert& alert, const Fields& destination) {
  const Json& incident = alert.subject;
  const std::int64_t now = ticks_now() / kTicksPerUnit * kTicksPerUnit;
  Json labels = destination.table("labels");
  Json annotations{{"summary", alert.text}};
  std::int64_t start = now;
  std::int64_t end = now + kBriefTicks;
  if (incident.is_null()) {
    labels.update({{"alertname", "MscredTest"}, {"test", std::to_string(alert.id)}});
  } else {
    labels.update({{"alertname", "MscredIncident"},
                   {"stream", incident.at("stream")},
                   {"kind", incident.at("kind")},
                   {"incident", incident.at("id").dump()}});
    annotations = annotations_of(alert);
    start = std::min(now, opening_of(incident));
    const bool is_past =
        incident.at("past").get<bool>() || (alert.event == "opened" && alert.is_over);
    if (is_past) labels["past"] = "true";
    if (!is_past) end = now + kFiringTicks;
    // Alertmanager keeps the later end unless this one has passed, by a clock that may be behind.
    if (alert.event == "closed") end = std::max(start, now - kMinuteTicks);
  }
  return {{"labels", labels},
          {"annotations", annotations},
          {"startsAt", time_text(start, TimeKind::utc)},
          {"endsAt", time_text(end, TimeKind::utc)},
          {"generatorURL", alert.link}};
}

}  // namespace

Outcome AlertmanagerSink::send(const Alert& alert, const Fields& destination,
                               StopRequest stop) const {
  return post_json(Json::array({postable_alert(alert, destination)}), alert, destination, stop,
                   kAlertsPath);
}

std::optional<Outcome> AlertmanagerSink::refresh(const Standing& standing,
                                                 const Fields& destination,
                                                 StopRequest stop) const {
  const Json alerts =
      mapped(standing.open(), [&](const Alert& one) { return postable_alert(one, destination); });
  if (alerts.empty()) return std::nullopt;
  return post_json(alerts, {}, destination, stop, kAlertsPath);
}

void AlertmanagerSink::check(const Fields& destination) const {
  destination.allow_only(http_fields({"labels"}));
  Endpoint::read(destination);
  const auto is_in_name = [](char c) { return is_letter(c) || is_digit(c) || c == '_'; };
  for (const auto& [name, value] : destination.table("labels")) {
    if (name.empty() || is_digit(name[0]) || !std::ranges::all_of(name, is_in_name))
      throw FieldError("labels", fmt::format("{} cannot name a label.", quote(name)));
    if (is_one_of(name, "|alertname|stream|kind|incident|past|"))
      throw FieldError("labels", fmt::format("mscred sets the label {} itself.", quote(name)));
  }
}

}  // namespace mscred::sinks
