#include "runtime/incidents/alert_sender.h"

#include <cmath>

#include "runtime/incidents/alerts.h"
#include "runtime/periodic_task.h"
#include "runtime/storage/incident_store.h"
#include "runtime/storage/outbox.h"

namespace mscred::runtime {
namespace {

using std::chrono_literals::operator""ms;

// A destination that is back is noticed within this time.
constexpr double kLongestBackoffSeconds = 600;
// A wrong Retry-After must not stop a rule for good.
constexpr double kLongestAskedWaitSeconds = kHour;
// An older alert is no news.
constexpr std::int64_t kRetrySeconds = kDay;

double exact_seconds_now() {
  return static_cast<double>(ticks_now()) / kTicksPerUnit;
}

/// None if it is done with, or has been tried for long enough.
std::optional<double> time_of_retry(const sinks::Outcome& outcome, const Json& alert) {
  if (outcome.state != sinks::Outcome::try_again ||
      seconds_now() - alert.at("created").get<std::int64_t>() > kRetrySeconds)
    return std::nullopt;
  const double backoff =
      std::min(std::exp2(alert.at("attempts").get<double>()), kLongestBackoffSeconds);
  return exact_seconds_now() + std::clamp(outcome.wait_seconds, backoff, kLongestAskedWaitSeconds);
}

/// Returns whether the alert is done with.
bool record_attempt(Sql& sql, const Json& alert, const sinks::Outcome& outcome) {
  const bool sent = outcome.state == sinks::Outcome::delivered;
  const std::string& fault = outcome.reason;
  const std::optional<double> retry = time_of_retry(outcome, alert);
  store_attempt(sql, alert, sent ? std::nullopt : std::optional(fault), retry);
  const std::string rule = quote(alert.at("name").get<std::string>());
  if (!sent && alert.at("failing_since").is_null())
    log_line("the rule {} is failing: {}.", rule, fault);
  if (retry) return false;
  if (!sent) log_line("an alert of the rule {} failed: {}.", rule, fault);
  if (!alert.at("incident").is_null()) {
    const std::string event = alert.at("event");
    const std::string news = fmt::format("that it {}, by the rule {}",
                                         event == "reminder" ? "is still open" : event, rule);
    add_to_timeline(sql, alert.at("incident"), sent ? "alerted" : "alert_failed",
                    sent ? fmt::format("Sent word {}.", news)
                         : fmt::format("Could not send word {}: {}.", news, fault));
  }
  return true;
}

}  // namespace

AlertSender::AlertSender(Database& database, const Streams& streams, const FileRules& file_rules,
                         sinks::Sinks sinks, std::string url)
    : database_(database),
      streams_(streams),
      file_rules_(file_rules),
      sinks_(std::move(sinks)),
      url_(std::move(url)),
      dispatcher_(start_periodic_task("sending alerts", 100ms, [this](const auto& /*stop*/) {
        dispatch();
        dispatch_refreshes();
      })) {}

AlertSender::~AlertSender() {
  dispatcher_ = {};
  log_failure_of("sending alerts", [this] { dispatch(); });
  const auto end = std::chrono::steady_clock::now() + 2000ms;
  for (const auto& [rule, delivery] : deliveries_) delivery.wait_until(end);
  aborting_ = true;
  deliveries_.clear();
}

void AlertSender::dispatch() {
  std::erase_if(deliveries_, [](const auto& item) {
    return item.second.wait_for(0ms) == std::future_status::ready;
  });
  const Json due = database_.read([](Sql& sql) { return due_alerts(sql, exact_seconds_now()); });
  for (const Json& alert : due) {
    const std::int64_t rule = alert.at("rule");
    if (deliveries_.contains(rule)) continue;
    deliveries_[rule] = std::async(std::launch::async, [this, rule] {
      log_failure_of("sending an alert", [&] {
        for (bool more = true; more && !aborting_;) more = deliver_next(rule);
      });
    });
  }
}

void AlertSender::dispatch_refreshes() {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_look_) return;
  next_look_ = now + 1000ms;
  for (const Json& rule : database_.read(enabled_rules)) {
    const std::int64_t id = rule.at("id");
    if (rule.at("kind") == "blocklist" || deliveries_.contains(id)) continue;
    const auto period = sink_of_kind(sinks_, rule.at("kind")).refresh_period();
    if (!period || now < next_refreshes_[id]) continue;
    next_refreshes_[id] = now + *period;
    deliveries_[id] = std::async(std::launch::async, [this, rule] {
      log_failure_of("refreshing a rule's alerts", [&] { refresh(rule); });
    });
  }
}

void AlertSender::refresh(const Json& rule) {
  const std::int64_t id = rule.at("id");
  if (database_.read([&](Sql& sql) { return has_pending_alerts(sql, id); })) return;
  std::optional<sinks::Outcome> outcome;
  try {
    outcome = sink_of_kind(sinks_, rule.at("kind"))
                  .refresh(standing_of_rule(id, database_, streams_, url_), destination(id),
                           StopRequest(aborting_));
  } catch (const InputError& error) {
    outcome = {sinks::Outcome::try_again, error.what()};
  }
  if (!outcome || aborting_) return;
  const bool fails = outcome->state != sinks::Outcome::delivered;
  if (fails == (rule.at("failing") == 1)) return;
  if (fails)
    log_line("the rule {} is failing: {}.", quote(rule.at("name").get<std::string>()),
             outcome->reason);
  database_.write([&](Sql& sql) {
    store_rule_outcome(sql, id, rule.at("url"),
                       fails ? std::optional(outcome->reason) : std::nullopt);
  });
}

Fields AlertSender::destination(std::int64_t rule) const {
  Json known = file_rules_.destination(rule);
  if (known.is_null())
    known = database_.read([&](Sql& sql) { return rule_destination(sql, rule); });
  return Fields(std::move(known));
}

sinks::Outcome AlertSender::send(const Json& alert) const {
  try {
    const sinks::Sink& sink = sink_of_kind(sinks_, alert.at("kind"));
    return sink.send(alert_for_sink(alert, url_), destination(alert.at("rule")),
                     StopRequest(aborting_));
  } catch (const std::exception& error) {
    return {sinks::Outcome::try_again, error.what()};
  }
}

bool AlertSender::deliver_next(std::int64_t rule) {
  const Json due =
      database_.read([&](Sql& sql) { return due_alerts(sql, exact_seconds_now(), rule); });
  if (due.empty()) return false;
  const Json& alert = due.front();
  const sinks::Outcome outcome = send(alert);
  if (outcome.state == sinks::Outcome::try_again && aborting_) return false;
  // Were this given up, as on a full disk, the alert would be sent again and again.
  std::optional<bool> done;
  while (true) {
    log_failure_of("recording an alert", [&] {
      done = database_.write([&](Sql& sql) { return record_attempt(sql, alert, outcome); });
    });
    if (done || aborting_) break;
    std::this_thread::sleep_for(1000ms);
  }
  std::this_thread::sleep_for(sink_of_kind(sinks_, alert.at("kind")).pause());
  return done.value_or(false);
}

}  // namespace mscred::runtime
