#include "runtime/incidents/file_rules.h"

#include "net/endpoint.h"

namespace mscred::runtime {

void FileRules::replace(Database& database, std::span<const Rule> rules,
                        const std::function<void(Sql&)>& also) {
  // Held over the commit, so that no alert finds its rule without a destination.
  const std::scoped_lock lock(mutex_);
  destinations_ = database.write([&](Sql& sql) {
    std::map<std::string, std::int64_t> ids = file_rule_ids(sql);
    for (const auto& [name, id] : ids) {
      const auto has_name = [&, own = name](const Rule& one) { return one.fields.name == own; };
      if (std::ranges::none_of(rules, has_name)) delete_rule(sql, id);
    }
    std::map<std::int64_t, Json> destinations;
    for (const auto& [given, destination] : rules) {
      std::int64_t& id = ids[given.name.value_or("")];
      if (id == 0) id = add_rule(sql, {.is_from_file = true}, RuleType::alert);
      RuleFields fields = given;
      const auto before = destinations_.find(id);
      if (before == destinations_.end() || before->second != destination)
        fields.url = "file-rule://" + shown_host(destination.at("url"));
      change_rule(sql, id, fields);
      destinations[id] = destination;
    }
    also(sql);
    return destinations;
  });
}

Json FileRules::destination(std::int64_t rule) const {
  const std::scoped_lock lock(mutex_);
  const auto found = destinations_.find(rule);
  return found == destinations_.end() ? Json() : found->second;
}

}  // namespace mscred::runtime
