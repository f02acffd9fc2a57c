#include "core/text.h"
#include "data/refuse.h"
#include "runtime/storage/holds.h"
#include "runtime/storage/outbox.h"
#include "server/routes/routes.h"
#include "server/rule_fields.h"

namespace mscred::server {
namespace {

/// Throws, and so undoes the change, unless the rule's sink takes its destination.
Json checked_rule(Sql& sql, const ServerContext& context, RuleType type, std::int64_t id) {
  Json rule = rule_json(sql, type, id);
  const std::string kind = rule.at(type == RuleType::alert ? "kind" : "action");
  if (type == RuleType::alert || kind != "blocklist") {
    sink_of_kind(context.sinks, kind).check(Fields(rule_destination(sql, id)));
  } else if (!rule_destination(sql, id).at("url").get<std::string>().empty()) {
    refuse("a rule that keeps the block list takes no \"url\".");
  }
  return rule;
}

/// Throws unless it is one that the API may change.
Json own_alert_rule(Sql& sql, const Call& call) {
  Json rule = rule_json(sql, RuleType::alert, call.id());
  if (rule.at("from_file").get<bool>())
    throw Conflict("this rule is from the settings file. Change it there.");
  return rule;
}

/// An option that is null is removed, and one that is left out stays.
RuleFields with_options(const Fields& fields, Json options) {
  RuleFields rule = read_rule_fields(fields);
  Json given = destination_in(fields);
  given.erase("url");
  options.erase("url");
  const Json before = options;
  for (const auto& [name, value] : given.items()) {
    options[name] = value;
    if (value.is_null()) options.erase(name);
  }
  if (options != before || fields.has("kind")) rule.options = options;
  return rule;
}

Response add_alert_rule(ServerContext& context, Call& call) {
  const Fields fields = Fields::parse(call.request.body);
  for (const char* needed : {"url", "kind", "name"}) fields.text(needed);
  return context.database.write([&](Sql& sql) {
    const std::int64_t id = add_rule(sql, with_options(fields, Json::object()), RuleType::alert);
    return json_response(checked_rule(sql, context, RuleType::alert, id), 201);
  });
}

Response change_alert_rule(ServerContext& context, Call& call) {
  const Fields fields = Fields::parse(call.request.body);
  return context.database.write([&](Sql& sql) {
    const std::string kind = own_alert_rule(sql, call).at("kind");
    const Json options =
        fields.text_or("kind", kind) == kind ? rule_destination(sql, call.id()) : Json::object();
    change_rule(sql, call.id(), with_options(fields, options));
    return json_response(checked_rule(sql, context, RuleType::alert, call.id()));
  });
}

void delete_alert_rule(Sql& sql, const Call& call) {
  own_alert_rule(sql, call);
  delete_rule(sql, call.id());
}

Response test_rule(ServerContext& context, Call& call) {
  context.database.write([&](Sql& sql) {
    rule_json(sql, RuleType::alert, call.id());
    queue_message(sql, call.id(), "test", nullptr);
    retry_alerts_now(sql, call.id());
  });
  return {.status = 202};
}

void audit_rule(Sql& sql, const char* what, const Json& rule, const Call& call) {
  const auto field = [&](const char* name) { return rule.at(name).get<std::string>(); };
  const std::string text =
      fmt::format("On {} in {}: {} for {} min{}{}.", field("trigger"), field("stream"),
                  field("action") == "webhook" ? "call " + field("host") + ", and wait" : "block",
                  rule.at("minutes").dump(), rule.at("dry_run").get<bool>() ? ", as a dry run" : "",
                  rule.at("enabled").get<bool>() ? "" : ", turned off");
  audit(sql, {what, text, call.caller_name(), field("name")});
}

Response add_response(ServerContext& context, Call& call) {
  const Fields fields(call.request.body, {"name", "stream", "trigger", "action", "url", "minutes",
                                          "dry_run", "enabled"});
  if (choose(quote("action"), fields.text("action"), {"blocklist", "webhook"}) == 1)
    fields.text("url");
  fields.text("name");
  RuleFields chosen = read_rule_fields(fields);
  chosen.kind = fields.text("action");
  return context.database.write([&](Sql& sql) {
    const std::int64_t id = add_rule(sql, chosen, RuleType::response);
    const Json rule = checked_rule(sql, context, RuleType::response, id);
    audit_rule(sql, "rule_added", rule, call);
    return json_response(rule, 201);
  });
}

Response change_response(ServerContext& context, Call& call) {
  const Fields fields(call.request.body,
                      {"name", "stream", "trigger", "url", "minutes", "dry_run", "enabled"});
  return context.database.write([&](Sql& sql) {
    const Json before = rule_json(sql, RuleType::response, call.id());
    change_rule(sql, call.id(), read_rule_fields(fields));
    const Json rule = checked_rule(sql, context, RuleType::response, call.id());
    audit_rule(sql, "rule_changed", rule, call);
    if (rule.at("dry_run") != before.at("dry_run") || rule.at("enabled") != before.at("enabled"))
      lift_holds_of_rule(sql, call.id(), "Its rule was switched.", call.caller_name());
    return json_response(rule);
  });
}

void delete_response(Sql& sql, const Call& call) {
  audit_rule(sql, "rule_deleted", rule_json(sql, RuleType::response, call.id()), call);
  lift_holds_of_rule(sql, call.id(), "Its rule was deleted.", call.caller_name());
  delete_rule(sql, call.id());
}

}  // namespace

Routes rule_routes(ServerContext& context) {
  const auto rules = [](Sql& sql) { return list_rules(sql, RuleType::alert); };
  const auto responses = [](Sql& sql) { return list_rules(sql, RuleType::response); };
  return {{"GET", "/api/v1/rules", Access::viewer, listing(context, "rules", rules)},
          {"POST", "/api/v1/rules", Access::admin, with(context, add_alert_rule)},
          {"PATCH", "/api/v1/rules/{id}", Access::admin, with(context, change_alert_rule)},
          {"DELETE", "/api/v1/rules/{id}", Access::admin, deleting(context, delete_alert_rule)},
          {"POST", "/api/v1/rules/{id}/test", Access::admin, with(context, test_rule)},
          {"GET", "/api/v1/alerts", Access::viewer, listing(context, "alerts", list_alerts)},
          {"GET", "/api/v1/responses", Access::viewer, listing(context, "responses", responses)},
          {"POST", "/api/v1/responses", Access::admin, with(context, add_response)},
          {"PATCH", "/api/v1/responses/{id}", Access::admin, with(context, change_response)},
          {"DELETE", "/api/v1/responses/{id}", Access::admin, deleting(context, delete_response)}};
}

}  // namespace mscred::server
