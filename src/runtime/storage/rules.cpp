#include "runtime/storage/rules.h"

#include <fmt/format.h>

#include "net/endpoint.h"
#include "runtime/errors.h"
#include "runtime/storage/incident_store.h"
#include "runtime/storage/outbox.h"
#include "sensors/events/event.h"

namespace mscred::runtime {

std::int64_t add_rule(Sql& sql, const RuleFields& fields, RuleType type) {
  if (sql.integer("SELECT count(*) FROM rules") >= kMostRules)
    throw Conflict(fmt::format(
        "the limit is {} rules. A pattern such as pump-* covers many streams.", kMostRules));
  const std::int64_t id = sql.insert(
      "INSERT INTO rules (name, stream, severity, kind, url, enabled) VALUES ('', '*', 0, '', '', "
      "1)");
  if (type == RuleType::response)
    change_rule(sql, id, {.trigger = "block", .minutes = 60, .dry_run = true});
  change_rule(sql, id, fields);
  return id;
}

void change_rule(Sql& sql, std::int64_t id, const RuleFields& fields) {
  sql.run(R"(UPDATE rules SET name = ifnull(?, name), stream = ifnull(?, stream),
               kind = ifnull(?, kind), url = ifnull(?, url), enabled = ifnull(?, enabled),
               severity = ifnull(?, severity), fires_on = ifnull(?, fires_on),
               minutes = ifnull(?, minutes), dry_run = ifnull(?, dry_run),
               options = ifnull(?, options), from_file = ifnull(?, from_file) WHERE id = ?)",
          fields.name, fields.stream, fields.kind, fields.url, fields.enabled, fields.severity,
          fields.trigger, fields.minutes, fields.dry_run,
          fields.options ? std::optional(json_text(*fields.options)) : std::nullopt,
          fields.is_from_file, id);
  if (fields.url || fields.options) {
    clear_rule_failure(sql, id);
    retry_alerts_now(sql, id);
  }
  if (!fields.enabled.value_or(true)) cancel_alerts(sql, id, "the rule was turned off");
  if (!fields.kind && !fields.enabled && !fields.stream && !fields.severity) return;
  for (const Json& open : unheard_incidents(sql, id)) {
    const std::int64_t incident = open.at("id");
    queue_message(sql, id, "opened", incident_json(sql, incident), incident);
  }
}

void delete_rule(Sql& sql, std::int64_t id) {
  sql.run("DELETE FROM rules WHERE id = ?", id);
}

Json list_rules(Sql& sql, RuleType type, std::optional<std::int64_t> id) {
  const bool alerts = type == RuleType::alert;
  const char* const columns =
      alerts ? R"(severity, kind, options, from_file AS "from_file:flag")"
             : R"(fires_on AS "trigger", kind AS action, minutes, dry_run AS "dry_run:flag")";
  const std::string select = fmt::format(R"(SELECT id, name, stream, {}, url,
      enabled AS "enabled:flag", error IS NOT NULL AS "failing:flag",
      failing_since AS "failing_since:instant", error
    FROM rules WHERE (fires_on IS NULL) = ? AND ifnull(id = ?, 1) ORDER BY id)",
                                         columns);
  Json rules = sql.objects(select, alerts, id);
  for (Json& rule : rules) {
    if (alerts) {
      rule["severity"] = name_of(rule.at("severity").get<Severity>());
      const Json options = Json::parse(rule.at("options").get<std::string>());
      rule["options"] = Json::array();
      for (const auto& option : options.items()) rule["options"].push_back(option.key());
    }
    rule["host"] = shown_host(rule.at("url"));
    rule.erase("url");
  }
  return rules;
}

Json rule_json(Sql& sql, RuleType type, std::int64_t id) {
  const Json found = list_rules(sql, type, id);
  if (found.empty())
    not_found(fmt::format("{}rule {}", type == RuleType::alert ? "" : "response ", id));
  return found.front();
}

Json rule_destination(Sql& sql, std::int64_t id) {
  const Json rule = sql.object("SELECT url, options FROM rules WHERE id = ?", id);
  if (rule.is_null()) not_found(fmt::format("rule {}", id));
  Json destination = Json::parse(rule.at("options").get<std::string>());
  destination["url"] = rule.at("url");
  return destination;
}

std::map<std::string, std::int64_t> file_rule_ids(Sql& sql) {
  std::map<std::string, std::int64_t> ids;
  for (Cursor row = sql.query("SELECT id, name FROM rules WHERE from_file"); row.next();)
    ids[row.text("name")] = row.integer("id");
  return ids;
}

Json enabled_rules(Sql& sql) {
  return sql.objects(
      "SELECT id, name, kind, url, error IS NOT NULL AS failing FROM rules WHERE enabled ORDER BY "
      "id");
}

bool rule_covers(Sql& sql, std::int64_t id, const std::string& stream) {
  return sql.integer("SELECT ?2 = stream OR ?2 GLOB stream FROM rules WHERE id = ?1", id, stream) ==
         1;
}

std::int64_t failing_rules(Sql& sql) {
  return sql.integer("SELECT count(*) FROM rules WHERE enabled AND error IS NOT NULL").value_or(0);
}

}  // namespace mscred::runtime
